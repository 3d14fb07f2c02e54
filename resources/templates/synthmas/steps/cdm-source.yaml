id: synthmas-cdm-source
description: What this CDM is. Its dates are the params of warren.yaml, or else that of the latest event.
maps:
  - from: last_days
    to: cdm_source
    where: day is not null
    unique: { key: "'one row'", keep: last, order_by: day }
    columns:
      cdm_source_name: coalesce(param('source_name'), 'Synthea synthetic patients')
      cdm_source_abbreviation: coalesce(param('source_abbreviation'), 'Synthea')
      cdm_holder: coalesce(param('holder'), 'Unknown')
      source_description: coalesce(param('source_description'), 'A CSV export of the Synthea patient generator.')
      source_documentation_reference: { value: "https://github.com/synthetichealth/synthea/wiki" }
      cdm_etl_reference: { value: "Warren, synthmas template" }
      source_release_date: coalesce(param('source_release_date')::date, day)
      cdm_release_date: coalesce(param('cdm_release_date')::date, param('source_release_date')::date, day)
      cdm_version: cdm_version()
      cdm_version_concept_id: 756265 # OMOP CDM Version 5.4.0
      vocabulary_version: left(coalesce(vocabulary_version(), 'Unknown'), 20)
