"""The physical model in the formats of other tools. docs/model.md says what each one holds."""
