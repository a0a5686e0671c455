package template

import "github.com/pith/pith/llm"

// Complaint is [FaultError] in the command's words.
//
//go:fix inline
func Complaint(model llm.Model, fault string) error {
	return FaultError(model, fault, "choose another model with /model")
}
