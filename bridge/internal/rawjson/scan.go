// Package rawjson takes JSON apart one level at a time and leaves the values as they were
// written, so that numbers, escapes and unknown members pass through a relay unchanged.
package rawjson

import (
	"encoding/binary"
	"math/bits"
)

const (
	// invalid is the position that every scanning function returns for bad input.
	invalid  = -1
	maxDepth = 10000
)

// Valid reports whether data is one JSON value. Strings may hold any bytes but control characters.
func Valid(data []byte) bool { return ends(data, skipValue(data, skipSpace(data, 0), 0)) }

func ends(data []byte, i int) bool { return i != invalid && skipSpace(data, i) == len(data) }

// at returns the byte at i, or 0, which no rule accepts, outside data.
func at(data []byte, i int) byte {
	if uint(i) < uint(len(data)) {
		return data[i]
	}
	return 0
}

func skipSpace(data []byte, i int) int {
	for c := at(data, i); c == ' ' || c == '\n' || c == '\r' || c == '\t'; c = at(data, i) {
		i++
	}
	return i
}

func skipValue(data []byte, i, depth int) int {
	switch at(data, i) {
	case '"':
		return skipString(data, i)
	case '{', '[':
		return skipContainer(data, i, depth, nil)
	case 't':
		return skipWord(data, i, "true")
	case 'f':
		return skipWord(data, i, "false")
	case 'n':
		return skipWord(data, i, "null")
	}
	return skipNumber(data, i)
}

// skipContainer passes the object or array at i, and shows its children to visit unless that is nil.
func skipContainer(data []byte, i, depth int, visit func(key, value []byte)) int {
	if depth >= maxDepth {
		return invalid
	}
	closer := byte(']')
	if data[i] == '{' {
		closer = '}'
	}
	if i = skipSpace(data, i+1); at(data, i) == closer {
		return i + 1
	}
	for {
		var key []byte
		if closer == '}' {
			end := skipString(data, i)
			colon := skipSpace(data, end)
			if at(data, colon) != ':' {
				return invalid
			}
			key, i = data[i:end], skipSpace(data, colon+1)
		}
		end := skipValue(data, i, depth+1)
		if end == invalid {
			return invalid
		}
		if visit != nil {
			visit(key, data[i:end:end])
		}
		switch i = skipSpace(data, end); at(data, i) {
		case ',':
			i = skipSpace(data, i+1)
		case closer:
			return i + 1
		default:
			return invalid
		}
	}
}

func skipString(data []byte, i int) int {
	if at(data, i) != '"' {
		return invalid
	}
	for i++; ; {
		// Large results are nearly all string, so look for a quote, backslash or control
		// character eight bytes at a time.
		for i+8 <= len(data) {
			const ones, highs = 0x0101010101010101, 0x8080808080808080
			word := binary.LittleEndian.Uint64(data[i:])
			found := ((word ^ ones*'"' - ones) | (word ^ ones*'\\' - ones) | (word - ones*' ')) &^ word & highs
			if found != 0 {
				i += bits.TrailingZeros64(found) / 8
				break
			}
			i += 8
		}
		switch c := at(data, i); {
		case c == '"':
			return i + 1
		case c < ' ':
			return invalid
		case c != '\\':
			i++
			continue
		}
		switch at(data, i+1) {
		case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
			i += 2
		case 'u':
			if !isHex(at(data, i+2)) || !isHex(at(data, i+3)) || !isHex(at(data, i+4)) || !isHex(at(data, i+5)) {
				return invalid
			}
			i += 6
		default:
			return invalid
		}
	}
}

func isHex(c byte) bool { return c-'0' < 10 || (c|0x20)-'a' < 6 }

func skipWord(data []byte, i int, word string) int {
	if end := i + len(word); end <= len(data) && string(data[i:end]) == word {
		return end
	}
	return invalid
}

func skipNumber(data []byte, i int) int {
	if at(data, i) == '-' {
		i++
	}
	if at(data, i) == '0' {
		i++
	} else {
		i = skipDigits(data, i)
	}
	if at(data, i) == '.' {
		i = skipDigits(data, i+1)
	}
	if at(data, i)|0x20 == 'e' {
		if i++; at(data, i) == '+' || at(data, i) == '-' {
			i++
		}
		i = skipDigits(data, i)
	}
	return i
}

func skipDigits(data []byte, i int) int {
	start := i
	for at(data, i)-'0' < 10 {
		i++
	}
	if i == start {
		return invalid
	}
	return i
}
