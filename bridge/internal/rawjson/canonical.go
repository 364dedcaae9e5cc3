package rawjson

import (
	"bytes"
	"crypto/sha256"
	"encoding/json/jsontext"
	"slices"
	"strconv"
	"strings"
)

// Sum hashes a JSON value, whatever its key order, spacing, escapes and spelling of numbers.
// Anything else tells two values apart, duplicate keys and the last digit of a number included.
// Lock files hold these sums, so they must never change.
func Sum(data []byte) [sha256.Size]byte {
	if !Valid(data) {
		return sha256.Sum256(append([]byte("?"), data...))
	}
	canonical, _ := appendCanonical(nil, data, skipSpace(data, 0))
	return sha256.Sum256(canonical)
}

// appendCanonical appends the valid value at i and returns its end. An object stands there as
// the hash of its sorted members, which keeps the work linear however deep the nesting is.
func appendCanonical(out, data []byte, i int) ([]byte, int) {
	switch data[i] {
	case '[':
		out = append(out, '[')
		for i = skipSpace(data, i+1); data[i] != ']'; i = skipComma(data, i) {
			out, i = appendCanonical(out, data, i)
			out = append(out, ',')
		}
		return append(out, ']'), i + 1
	case '{':
		var members [][2][]byte
		for i = skipSpace(data, i+1); data[i] != '}'; i = skipComma(data, i) {
			var key, value []byte
			key, i = appendCanonical(nil, data, i)
			value, i = appendCanonical(nil, data, skipSpace(data, skipSpace(data, i)+1))
			members = append(members, [2][]byte{key, append(value, ',')})
		}
		slices.SortStableFunc(members, func(a, b [2][]byte) int { return bytes.Compare(a[0], b[0]) })
		hash := sha256.New()
		for _, member := range members {
			hash.Write(member[0])
			hash.Write(member[1])
		}
		return hash.Sum(append(out, '{')), i + 1
	}
	end := skipValue(data, i, 0)
	raw := data[i:end]
	switch {
	case IsString(raw):
		kind := byte('"')
		text, err := jsontext.AppendUnquote(nil, raw)
		if err != nil { // Decoding would make all broken characters alike.
			kind, text = '?', raw
		}
		return append(append(strconv.AppendInt(append(out, kind), int64(len(text)), 10), ':'), text...), end
	case IsNumber(raw):
		return append(out, canonicalNumber(string(raw))...), end
	}
	return append(out, raw...), end
}

func skipComma(data []byte, i int) int {
	if i = skipSpace(data, i); data[i] == ',' {
		return skipSpace(data, i+1)
	}
	return i
}

// canonicalNumber spells a number as its significant digits and a power of ten.
func canonicalNumber(number string) string {
	mantissa, exponent, scaled := strings.Cut(strings.ToLower(number), "e")
	var power int64
	if scaled {
		var err error
		if power, err = strconv.ParseInt(exponent, 10, 32); err != nil {
			return number
		}
	}
	unsigned := strings.TrimPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(unsigned, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	significant := strings.TrimRight(digits, "0")
	if significant == "" {
		return "0"
	}
	power += int64(len(digits) - len(significant) - len(fraction))
	return mantissa[:len(mantissa)-len(unsigned)] + significant + "e" + strconv.FormatInt(power, 10)
}
