id: synthmas-devices
description: Events of the Device domain, and the unmapped codes of devices.csv and supplies.csv.
maps:
  - from: events
    to: device_exposure
    where: domain = 'Device'
    store_index_map: if(charge is null, null, _key) # for the claims step
    use: event
    columns:
      end: { expr: stop, not_before: start }
      unique_device_id: udi
      quantity: quantity
