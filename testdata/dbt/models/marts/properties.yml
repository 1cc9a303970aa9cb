models:
  - name: member_activity
    config: {alias: activity, schema: people}
    columns:
      - name: member_id
        data_tests: [unique, {relationships: {arguments: {to: "ref('stg_members')", field: member_id}}}]
  - name: catalogue
    latest_version: 1
    versions: [{v: 1}, {v: 2, defined_in: catalogue_next}]
