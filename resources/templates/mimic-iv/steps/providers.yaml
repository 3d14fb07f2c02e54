id: mimic-providers
description: Everyone who admitted, ordered or charted. MIMIC gives nothing of them but an id.
maps:
  - from: staff
    to: provider
    where: id is not null
    unique: { key: id }
    stable_id: id
    store_index_map: id
    columns:
      provider_source_value: id
