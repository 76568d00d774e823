package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/text"
)

// Decode reads a request. An unknown input is an error: dropping a misspelt
// read_only or checks in silence would run something else than was asked.
func Decode[Request any](data []byte) (req Request, err error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return req, nil
	}
	var inputs map[string]json.RawMessage
	if json.Unmarshal(data, &inputs) != nil {
		return req, Errorf(InvalidArgument, "the inputs must be one JSON object")
	}
	types := Inputs[Request]()
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		if _, known := types[name]; !known {
			return req, Errorf(InvalidArgument, "unknown input %s; %s", text.Quote(name), text.Choices(name, slices.Sorted(maps.Keys(types))))
		}
	}
	err = json.Unmarshal(data, &req)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		for part := range strings.SplitSeq(mismatch.Field, ".") {
			if kind, known := types[part]; known {
				return req, Errorf(InvalidArgument, "%s must be of type %s, not %s", part, strings.Replace(kind, "array", "array of strings", 1), text.Clip(mismatch.Value, 50))
			}
		}
	}
	if err != nil {
		return req, Errorf(InvalidArgument, "%v", err)
	}
	return req, nil
}

// RequestTooLarge refuses a request before it is read.
func RequestTooLarge(limit int64) error {
	return Errorf(Limit, "the request is over %s (max_request_size); put long material in a file of the project and name it in read_first", text.Size(limit))
}

// Inputs maps the JSON names of a request's fields to their JSON Schema types.
func Inputs[Request any]() map[string]string {
	kinds := map[reflect.Kind]string{
		reflect.String: "string", reflect.Int: "integer", reflect.Float64: "number", reflect.Bool: "boolean", reflect.Slice: "array",
	}
	inputs := map[string]string{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Request]()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			if field.Type.Kind() == reflect.Pointer {
				field.Type = field.Type.Elem()
			}
			inputs[name] = kinds[field.Type.Kind()]
		}
	}
	return inputs
}
