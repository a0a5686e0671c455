package jsonio

// ObjectSchema is what a JSON Schema says of an object's members.
type ObjectSchema struct {
	Properties Object   `json:"properties"`
	Required   []string `json:"required"`
}

// ReadObjectSchema returns the top level of a schema. One of another shape tells nothing, and gives an empty result.
func ReadObjectSchema(schema []byte) ObjectSchema {
	var read ObjectSchema
	if Unmarshal(schema, &read) != nil {
		return ObjectSchema{}
	}
	return read
}
