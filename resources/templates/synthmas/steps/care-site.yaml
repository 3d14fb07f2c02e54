id: synthmas-care-site
description: Hospitals and practices.
maps:
  - from: organizations.csv
    optional: true
    to: care_site
    unique: { key: id, keep: first }
    store_index_map: id
    columns:
      care_site_name: name
      location_id: { lookup: location, key: "concat('organization ', id)" }
      care_site_source_value: id
