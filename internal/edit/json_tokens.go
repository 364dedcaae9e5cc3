package edit

import (
	"math/big"
	"math/bits"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"mcpctl/internal/value"
)

const eachByte = 0x0101010101010101

// eightBytes compiles to a single load.
func eightBytes(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// space skips white space and comments. It is small enough to be inlined.
func (s *jsonScanner) space(i int) int {
	if uint(i) < uint(len(s.text)) && tokenStart[s.text[i]] {
		return i
	}
	return s.skipSpace(i)
}

var tokenStart = [256]bool{'"': true, ':': true, ',': true, '{': true, '}': true, '[': true, ']': true}

func (s *jsonScanner) skipSpace(i int) int {
	text := s.text
	for uint(i) < uint(len(text)) {
		switch c := text[i]; {
		case c == '\n':
			for i++; i+8 <= len(text); i += 8 {
				if other := eightBytes(text[i:]) ^ eachByte*' '; other != 0 {
					i += bits.TrailingZeros64(other) / 8
					break
				}
			}
		case c > '/' && c < utf8.RuneSelf || c == '"':
			return i
		case c == ' ' || c == '\t' || c == '\r':
			i++
		case c == '/':
			i = s.comment(i)
		default:
			r, size := utf8.DecodeRuneInString(text[i:])
			if s.syntax != JSON5 || r != '\v' && r != '\f' && r != 0xfeff && !unicode.Is(unicode.Z, r) {
				return i
			}
			i += size
		}
	}
	return i
}

func (s *jsonScanner) comment(i int) int {
	kind, rest := s.at(i+1), s.text[min(i+2, len(s.text)):]
	switch {
	case kind != '/' && kind != '*':
		return s.fail(i, "unexpected slash")
	case s.syntax == JSON:
		return s.fail(i, "comments are not allowed in strict JSON")
	case kind == '*':
		if n := strings.Index(rest, "*/"); n >= 0 {
			return i + n + 4
		}
		return s.fail(i, "the comment is never closed")
	}
	lineEnds := "\r\n"
	if s.syntax == JSON5 {
		lineEnds = "\r\n\u2028\u2029"
	}
	if n := strings.IndexAny(rest, lineEnds); n >= 0 {
		return i + n + 2
	}
	return len(s.text)
}

// quoted reads a string. Its content is only right if wanted.
func (s *jsonScanner) quoted(start int, wanted bool) (content string, end int) {
	text := s.text
	quote := text[start]
	if quote != '"' && s.syntax != JSON5 {
		return "", s.fail(start, "strings need double quotes")
	}
	var unescaped []byte
	from, quotes := start+1, eachByte*uint64(quote)
	for i := from; ; {
		// Find the next quote, backslash or control character, eight bytes at a time.
		for ; i+8 <= len(text); i += 8 {
			w := eightBytes(text[i:])
			found := ((w ^ quotes - eachByte) | (w ^ eachByte*'\\' - eachByte) | (w - eachByte*' ')) &^ w & (eachByte * 0x80)
			if found != 0 {
				i += bits.TrailingZeros64(found) / 8
				break
			}
		}
		if i >= len(text) {
			return "", s.fail(start, "the string is never closed")
		}
		switch c := text[i]; {
		case c == quote && unescaped == nil:
			return text[from:i], i + 1
		case c == quote:
			return string(append(unescaped, text[from:i]...)), i + 1
		case c == '\\':
			r, next := s.escape(i)
			if next < 0 {
				return "", -1
			}
			if wanted {
				if unescaped = append(unescaped, text[from:i]...); r != noRune {
					unescaped = utf8.AppendRune(unescaped, r)
				}
				from = next
			}
			i = next
		case c == '\n' || c == '\r':
			return "", s.fail(start, "the string is not closed on its line")
		case c < ' ' && s.syntax != JSON5:
			return "", s.fail(i, "a control character in a string must be escaped")
		default:
			i++
		}
	}
}

// noRune is what an escaped line end stands for.
const noRune = -1

func (s *jsonScanner) escape(i int) (r rune, end int) {
	const bad = `invalid escape in a string (write a backslash as \\)`
	switch c := s.at(i + 1); c {
	case '"', '\\', '/':
		return rune(c), i + 2
	case 'n', 't', 'r', 'b', 'f':
		return rune("\n\t\r\b\f"[strings.IndexByte("ntrbf", c)]), i + 2
	case 'u':
		r, ok := s.hex(i+2, 4)
		if !ok {
			return 0, s.fail(i, bad)
		}
		if utf16.IsSurrogate(r) && strings.HasPrefix(s.text[i+6:], `\u`) {
			low, _ := s.hex(i+8, 4)
			if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
				return pair, i + 12
			}
		}
		return r, i + 6
	}
	r, size := utf8.DecodeRuneInString(s.text[i+1:])
	end = i + 1 + size
	switch {
	case s.syntax != JSON5 || size == 0:
	case r == 'x':
		if r, ok := s.hex(end, 2); ok {
			return r, end + 2
		}
	case r == 'v':
		return '\v', end
	case r == '0' && !isDigit(s.at(end)):
		return 0, end
	case r == '\r' && s.at(end) == '\n':
		return noRune, end + 1
	case r == '\r' || r == '\n' || r == 0x2028 || r == 0x2029:
		return noRune, end
	case r < '0' || r > '9':
		return r, end
	}
	return 0, s.fail(i, bad)
}

func (s *jsonScanner) hex(i, digits int) (rune, bool) {
	if i+digits > len(s.text) {
		return 0, false
	}
	n, err := strconv.ParseUint(s.text[i:i+digits], 16, 16)
	return rune(n), err == nil
}

// bareKey reads a JSON5 key without quotes.
func (s *jsonScanner) bareKey(start int) (key string, end int) {
	if s.syntax != JSON5 || start < 0 {
		return "", s.fail(start, "expected a key in double quotes")
	}
	var unescaped []byte
	from, i := start, start
	for i < len(s.text) {
		r, size := utf8.DecodeRuneInString(s.text[i:])
		escaped := r == '\\' && s.at(i+1) == 'u'
		if escaped {
			r, _ = s.hex(i+2, 4)
			size = 6
		}
		if !isIdentifierRune(r, i == start) {
			break
		}
		if escaped {
			unescaped, from = utf8.AppendRune(append(unescaped, s.text[from:i]...), r), i+size
		}
		i += size
	}
	if i == start {
		return "", s.fail(start, "expected a key")
	}
	if unescaped != nil {
		return string(unescaped) + s.text[from:i], i
	}
	return s.text[start:i], i
}

func isIdentifierRune(r rune, first bool) bool {
	if r < utf8.RuneSelf {
		return isLetter(byte(r)) || r == '_' || r == '$' || !first && isDigit(byte(r))
	}
	return unicode.In(r, unicode.L, unicode.Nl) ||
		!first && (unicode.In(r, unicode.Mn, unicode.Mc, unicode.Nd, unicode.Pc) || r == 0x200c || r == 0x200d)
}

func (s *jsonScanner) digits(i int) int {
	for isDigit(s.at(i)) {
		i++
	}
	return i
}

func (s *jsonScanner) number(start int) int {
	relaxed := s.syntax == JSON5
	i := start
	if c := s.at(i); c == '-' || c == '+' && relaxed {
		i++
	}
	if relaxed && i >= 0 {
		if end := s.namedOrHexNumber(start, i); end > i {
			return end
		}
	}
	end := s.digits(i)
	whole, fraction := end-i, -1
	if s.at(end) == '.' {
		point := end
		end = s.digits(point + 1)
		fraction = end - point - 1
	}
	if whole == 0 && fraction <= 0 {
		return s.fail(start, "expected a value")
	}
	valid := (whole <= 1 || s.at(i) != '0') && (relaxed || whole > 0 && fraction != 0)
	if s.at(end)|0x20 == 'e' {
		if end++; s.at(end) == '+' || s.at(end) == '-' {
			end++
		}
		valid = valid && isDigit(s.at(end))
		end = s.digits(end)
	}
	if !valid {
		return s.fail(start, "invalid number")
	}
	if s.decode {
		s.push(decimalNumber(s.text[start:end]))
	}
	return end
}

// namedOrHexNumber reads JSON5's other numbers, whose sign ends at i. It returns i if there is none.
func (s *jsonScanner) namedOrHexNumber(start, i int) int {
	var number value.Value
	var end int
	sign := strings.TrimPrefix(s.text[start:i], "+")
	switch rest := s.text[i:]; {
	case strings.HasPrefix(rest, "Infinity"):
		number, end = value.Number(sign+"inf"), i+len("Infinity")
	case strings.HasPrefix(rest, "NaN"):
		number, end = value.Number("nan"), i+len("NaN")
	case s.at(i) == '0' && s.at(i+1)|0x20 == 'x':
		end = len(s.text) - len(strings.TrimLeft(rest[2:], "0123456789abcdefABCDEF"))
		var ok bool
		if number, ok = radixNumber(sign+s.text[i+2:end], 16); !ok {
			return i
		}
	default:
		return i
	}
	if s.decode {
		s.push(number)
	}
	return end
}

// radixNumber reads a whole number in another base. The length is bounded because converting is not linear.
func radixNumber(digits string, base int) (value.Value, bool) {
	if len(digits) > 1024 {
		return value.Value{}, false
	}
	n, ok := new(big.Int).SetString(digits, base)
	if !ok {
		return value.Value{}, false
	}
	return value.Number(n.String()), true
}

// decimalNumber respells such numbers as +1, .5, 5. and 01.5 in JSON's notation.
func decimalNumber(text string) value.Value {
	digits, negative := strings.CutPrefix(strings.TrimPrefix(text, "+"), "-")
	for len(digits) > 1 && digits[0] == '0' && isDigit(digits[1]) {
		digits = digits[1:]
	}
	if digits[0] == '.' {
		digits = "0" + digits
	}
	if whole, rest, ok := strings.Cut(digits, "."); ok && (rest == "" || !isDigit(rest[0])) {
		digits = whole + ".0" + rest
	}
	if negative {
		digits = "-" + digits
	}
	return value.Number(digits)
}
