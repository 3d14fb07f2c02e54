id: addresses
description: Where patients live and where organizations are.
union:
  - from: patients.csv
    optional_columns: [county, lat, lon]
    columns:
      owner: concat('patient ', id)
      street: address
      city: city
      county: county
      state: state
      zip: zip
      latitude: lat::double
      longitude: lon::double

  - from: organizations.csv
    optional: true
    optional_columns: [lat, lon]
    unique: { key: id, keep: first }
    columns:
      owner: concat('organization ', id)
      street: address
      city: city
      state: state
      zip: zip
      latitude: lat::double
      longitude: lon::double
