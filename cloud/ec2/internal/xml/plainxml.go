package xml

import (
	"bytes"
	"encoding/xml"
	"errors"
)

var errNotPlain = errors.New("the reply is not plain XML")

// plainXML walks the kind of XML that EC2 writes: below the root, only elements
// without attributes, each holding text or more elements. Anything else, well
// formed or not, stops it for good.
type plainXML struct {
	rest []byte
	// open holds the names of the elements that have been entered.
	open [][]byte
	// selfClosed means that the innermost of them has no end tag.
	selfClosed bool
	stopped    bool
}

// enterRoot leaves the prolog and the root's attributes to encoding/xml.
func enterRoot(body []byte, name string) plainXML {
	root, end := RootOf(body)
	stopped := root != xml.Name{Local: name} || bytes.HasSuffix(body[:end], []byte("/>"))
	return plainXML{rest: body[end:], open: [][]byte{[]byte(name)}, stopped: stopped}
}

// RootOf returns the name of a document's first element, and where its tag ends.
func RootOf(body []byte) (name xml.Name, end int) {
	decoder := xml.NewDecoder(bytes.NewReader(body))
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return xml.Name{}, 0
		}
		if start, ok := token.(xml.StartElement); ok {
			return start.Name, int(decoder.InputOffset())
		}
	}
}

func (x *plainXML) stop() error {
	x.stopped = true
	return errNotPlain
}

// finished tells whether all of the document has been walked.
func (x *plainXML) finished() bool {
	return !x.stopped && len(x.open) == 0 && len(bytes.TrimSpace(x.rest)) == 0
}

// step passes one tag, and returns the text before it. With a name, it has
// entered that element; without, it has left the innermost one.
func (x *plainXML) step() (text, name []byte, err error) {
	innermost := len(x.open) - 1
	if x.stopped || innermost < 0 {
		return nil, nil, x.stop()
	}
	if x.selfClosed {
		x.selfClosed, x.open = false, x.open[:innermost]
		return nil, nil, nil
	}
	text, rest, _ := bytes.Cut(x.rest, []byte("<"))
	tag, rest, whole := bytes.Cut(rest, []byte(">"))
	if text, err = unescape(text); err != nil || !whole {
		return nil, nil, x.stop()
	}
	x.rest = rest
	if ended, isEnd := bytes.CutPrefix(tag, []byte("/")); isEnd && bytes.Equal(ended, x.open[innermost]) {
		x.open = x.open[:innermost]
		return text, nil, nil
	}
	name, x.selfClosed = bytes.CutSuffix(tag, []byte("/"))
	if name = bytes.TrimSuffix(name, []byte(" ")); !isPlainName(name) {
		return nil, nil, x.stop()
	}
	x.open = append(x.open, name)
	return text, name, nil
}

// text reads the innermost element to its end.
func (x *plainXML) text() ([]byte, error) {
	text, child, err := x.step()
	if child != nil {
		return nil, x.stop()
	}
	return text, err
}

func (x *plainXML) skip() (err error) {
	for depth := len(x.open); err == nil && len(x.open) >= depth; {
		_, _, err = x.step()
	}
	return err
}

func isPlainName(name []byte) bool {
	for i, c := range name {
		if isLetter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'; !isLetter && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return len(name) > 0
}

// unescape leaves to encoding/xml any text that may not stand for itself.
func unescape(text []byte) ([]byte, error) {
	for _, c := range text {
		if c == '&' || c == '>' || c > '~' || c < ' ' && c != '\n' && c != '\t' {
			var unescaped []byte
			err := xml.Unmarshal([]byte("<t>"+string(text)+"</t>"), &unescaped)
			return unescaped, err
		}
	}
	return text, nil
}
