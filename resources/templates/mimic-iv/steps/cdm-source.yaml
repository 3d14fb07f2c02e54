id: mimic-cdm-source
description: What this CDM is. MIMIC's dates are shifted, so the release dates are params of warren.yaml.
maps:
  - from: hosp/patients.csv.gz
    to: cdm_source
    unique: { key: "'one row'" }
    columns:
      cdm_source_name: { value: MIMIC-IV }
      cdm_source_abbreviation: { value: MIMIC-IV }
      cdm_holder: coalesce(param('holder'), 'Unknown')
      source_description: { value: De-identified hospital records whose dates are shifted for each patient. }
      source_documentation_reference: { value: "https://mimic.mit.edu/docs/iv/" }
      cdm_etl_reference: { value: "Warren, mimic-iv template" }
      source_release_date: param('source_release_date')
      cdm_release_date: coalesce(param('cdm_release_date'), param('source_release_date'))
      cdm_version: cdm_version()
      cdm_version_concept_id: 756265 # OMOP CDM Version 5.4.0
      vocabulary_version: left(coalesce(vocabulary_version(), 'Unknown'), 20)
