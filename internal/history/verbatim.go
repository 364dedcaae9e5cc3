package history

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"
)

// Verbatim is text from a client's file. JSON would replace the bytes that are not UTF-8, so
// text that has any is stored as {"base64": "…"}.
type Verbatim string

type encoded struct {
	Base64 []byte `json:"base64"`
}

// MarshalJSON implements json.Marshaler.
func (v Verbatim) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(v)) {
		return json.Marshal(string(v))
	}
	return json.Marshal(encoded{[]byte(v)})
}

// UnmarshalJSON implements json.Unmarshaler.
func (v *Verbatim) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("{")) {
		return json.Unmarshal(data, (*string)(v))
	}
	var stored encoded
	err := json.Unmarshal(data, &stored)
	*v = Verbatim(stored.Base64)
	return err
}
