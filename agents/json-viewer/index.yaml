name: JSON Viewer
description: Filters JSON with jq. The model sees the data's shape, and you see the data.
version: 1.0.0
dynamic_instructions: true
variables:
  - name: file
    description: The JSON file to view. Leave it empty to be asked, when you may also give a command that prints JSON.
    default: ""
conversation_starters:
  - What does this data hold?
  - Show the first three entries.
