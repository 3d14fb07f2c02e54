id: addresses
description: Where patients live and where organizations are.
union:
  - from: patients.csv
    optional_columns: [county, lat, lon]
    use: address
    columns: { owner: "concat('patient ', id)", county: county }

  - from: organizations.csv
    optional: true
    optional_columns: [lat, lon]
    unique: { key: id, keep: first }
    use: address
    columns: { owner: "concat('organization ', id)" }
