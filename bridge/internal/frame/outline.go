package frame

const (
	maxOutline       = 64 << 10
	maxOutlineString = 1 << 10
)

// Outline is a message or batch with its nested values and long strings replaced by {}. That
// is enough to tell whom to answer when the message itself is too large, or broken inside.
func Outline(data []byte) []byte {
	var o outliner
	o.write(data)
	return o.out
}

// outliner makes an outline from a stream, since a message's id may well come last.
type outliner struct {
	out               []byte
	depth             int
	batch             bool
	inString, escaped bool
	stringStart       int
}

func (o *outliner) write(data []byte) {
	for _, c := range data {
		switch {
		case o.inString:
			o.inString = o.escaped || c != '"'
			o.escaped = !o.escaped && c == '\\'
			if len(o.out)-o.stringStart < maxOutlineString {
				o.keep(c)
			} else if !o.inString && o.visible() {
				o.out = append(o.out[:o.stringStart], "{}"...)
			}
		case c == '"':
			o.inString, o.stringStart = true, len(o.out)
			o.keep(c)
		case c == '{' || c == '[':
			if o.depth == 0 {
				o.batch = c == '['
			}
			outer := o.visible()
			if o.depth++; outer && !o.visible() {
				o.out = append(o.out, "{}"...)
			}
			o.keep(c)
		case c == '}' || c == ']':
			o.keep(c)
			o.depth--
		case c > ' ':
			o.keep(c)
		}
	}
}

func (o *outliner) visible() bool {
	return len(o.out) < maxOutline && (o.depth <= 1 || o.batch && o.depth == 2)
}

func (o *outliner) keep(c byte) {
	if o.visible() {
		o.out = append(o.out, c)
	}
}
