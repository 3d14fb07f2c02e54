id: synthmas-location
description: One location for each patient and each organization.
maps:
  - from: addresses
    to: location
    store_index_map: owner
    columns:
      address_1: street
      city: city
      county: county
      # A state or postcode too long for its field is left out, since a cut would change its meaning.
      location_source_value: nullif(concat_ws(', ', zip, state), '')
      zip: >-
        case
          when regexp_full_match(zip, '\d{5}-\d{4}') then replace(zip, '-', '')
          when length(zip) <= 9 then zip
        end
      state: >-
        if(length(state) <= 2, state, map {
          'alabama': 'AL', 'alaska': 'AK', 'arizona': 'AZ', 'arkansas': 'AR', 'california': 'CA',
          'colorado': 'CO', 'connecticut': 'CT', 'delaware': 'DE', 'florida': 'FL', 'georgia': 'GA',
          'hawaii': 'HI', 'idaho': 'ID', 'illinois': 'IL', 'indiana': 'IN', 'iowa': 'IA',
          'kansas': 'KS', 'kentucky': 'KY', 'louisiana': 'LA', 'maine': 'ME', 'maryland': 'MD',
          'massachusetts': 'MA', 'michigan': 'MI', 'minnesota': 'MN', 'mississippi': 'MS', 'missouri': 'MO',
          'montana': 'MT', 'nebraska': 'NE', 'nevada': 'NV', 'new hampshire': 'NH', 'new jersey': 'NJ',
          'new mexico': 'NM', 'new york': 'NY', 'north carolina': 'NC', 'north dakota': 'ND', 'ohio': 'OH',
          'oklahoma': 'OK', 'oregon': 'OR', 'pennsylvania': 'PA', 'rhode island': 'RI', 'south carolina': 'SC',
          'south dakota': 'SD', 'tennessee': 'TN', 'texas': 'TX', 'utah': 'UT', 'vermont': 'VT',
          'virginia': 'VA', 'washington': 'WA', 'west virginia': 'WV', 'wisconsin': 'WI', 'wyoming': 'WY',
          'district of columbia': 'DC', 'american samoa': 'AS', 'guam': 'GU',
          'northern mariana islands': 'MP', 'puerto rico': 'PR', 'virgin islands': 'VI'
        }[lower(state)])
      latitude: lat
      longitude: lon
