// Package xml reads EC2's listings several times as fast as the SDK, which
// parses each, writes it out and parses it again. Delete it when
// BenchmarkListing shows that the SDK has caught up.
package xml

import (
	"bytes"
	"context"
	"io"
	"math/big"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/document"
	smithytime "github.com/aws/smithy-go/time"
	"github.com/aws/smithy-go/traits"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// Protocol is the SDK's protocol with a quicker way through a listing. The SDK's
// own schemas and code still fill the result, and it reads any reply that is not plain.
type Protocol struct{ smithyhttp.ClientProtocol }

// Body is a reply's body that is all in memory, as Protocol needs it.
type Body struct {
	io.ReadCloser
	Bytes []byte
}

// DeserializeResponse fills out from the reply.
func (p Protocol) DeserializeResponse(ctx context.Context, operation *smithy.OperationSchema, types *smithy.TypeRegistry,
	reply *smithyhttp.Response, out smithy.Deserializable,
) error {
	name := operation.ID().Name
	body, isWhole := reply.Body.(Body)
	if isWhole && reply.StatusCode == http.StatusOK && strings.HasPrefix(name, "Describe") && decodePlain(body.Bytes, name, out) {
		return nil
	}
	// What was decoded before a stop is overwritten, since the SDK passes it too.
	return p.ClientProtocol.DeserializeResponse(ctx, operation, types, reply, out)
}

func decodePlain(body []byte, operation string, out smithy.Deserializable) bool {
	d := &plainDecoder{plainXML: enterRoot(body, operation+"Response"), members: map[*smithy.Schema]members{}}
	return out.Deserialize(d) == nil && d.finished()
}

// plainDecoder is a smithy.ShapeDeserializer for the shapes that listings have.
type plainDecoder struct {
	plainXML
	members map[*smithy.Schema]members
	// structs holds the members of each struct that is being read, innermost last.
	structs []members
}

// members holds a struct's members by their names in XML.
type members map[string]*smithy.Schema

func (d *plainDecoder) ReadStruct(schema *smithy.Schema) error {
	known := d.members[schema]
	if known == nil {
		known = members{}
		for name, member := range schema.Members() {
			if renamed, ok := smithy.SchemaDirectTrait[*traits.XMLName](member); ok {
				name = renamed.Name
			}
			if has[*traits.XMLAttribute](member) || has[*traits.XMLFlattened](member) || has[*traits.TimestampFormat](member) {
				return d.stop()
			}
			known[name] = member
		}
		d.members[schema] = known
	}
	d.structs = append(d.structs, known)
	return nil
}

func has[T smithy.Trait](schema *smithy.Schema) bool {
	_, ok := smithy.SchemaTrait[T](schema)
	return ok
}

// find ignores case, as the SDK does. It remembers the answer, even if that is nil.
func (m members) find(element []byte) *smithy.Schema {
	member, known := m[string(element)]
	if !known {
		for name, candidate := range m {
			if bytes.EqualFold(element, []byte(name)) {
				member = candidate
			}
		}
		if len(m) < maxRememberedNames {
			m[string(element)] = member
		}
	}
	return member
}

// maxRememberedNames keeps a search short, whatever names a reply makes up.
const maxRememberedNames = 256

func (d *plainDecoder) ReadStructMember() (*smithy.Schema, error) {
	innermost := len(d.structs) - 1
	for {
		_, element, err := d.step()
		if element == nil {
			d.structs = d.structs[:innermost]
			return nil, err
		}
		if member := d.structs[innermost].find(element); member != nil {
			return member, nil
		}
		if err := d.skip(); err != nil {
			return nil, err
		}
	}
}

func (d *plainDecoder) ReadList(*smithy.Schema) error        { return nil }
func (d *plainDecoder) ReadNil(*smithy.Schema) (bool, error) { return false, nil }

func (d *plainDecoder) ReadListItem(*smithy.Schema) (bool, error) {
	_, element, err := d.step()
	return element != nil, err
}

func readText[T any](d *plainDecoder, into *T, parse func(string) (T, error)) error {
	text, err := d.text()
	if err == nil {
		*into, err = parse(string(text))
	}
	return err
}

func (d *plainDecoder) ReadString(_ *smithy.Schema, into *string) error {
	return readText(d, into, func(text string) (string, error) { return text, nil })
}

func (d *plainDecoder) ReadBool(_ *smithy.Schema, into *bool) error {
	return readText(d, into, strconv.ParseBool)
}

func (d *plainDecoder) ReadTime(_ *smithy.Schema, into *time.Time) error {
	return readText(d, into, smithytime.ParseDateTime)
}

func (d *plainDecoder) ReadInt32(_ *smithy.Schema, into *int32) error {
	return readText(d, into, func(text string) (int32, error) {
		n, err := strconv.ParseInt(text, 10, 32)
		return int32(n), err
	})
}

func (d *plainDecoder) ReadInt64(_ *smithy.Schema, into *int64) error {
	return readText(d, into, func(text string) (int64, error) { return strconv.ParseInt(text, 10, 64) })
}

// The other shapes are left to the SDK.

func (d *plainDecoder) ReadInt8(*smithy.Schema, *int8) error                     { return d.stop() }
func (d *plainDecoder) ReadInt16(*smithy.Schema, *int16) error                   { return d.stop() }
func (d *plainDecoder) ReadFloat32(*smithy.Schema, *float32) error               { return d.stop() }
func (d *plainDecoder) ReadFloat64(*smithy.Schema, *float64) error               { return d.stop() }
func (d *plainDecoder) ReadBlob(*smithy.Schema, *[]byte) error                   { return d.stop() }
func (d *plainDecoder) ReadBigInt(*smithy.Schema, **big.Int) error               { return d.stop() }
func (d *plainDecoder) ReadBigDecimal(*smithy.Schema, **smithy.BigDecimal) error { return d.stop() }
func (d *plainDecoder) ReadDocument(*smithy.Schema, *document.Value) error       { return d.stop() }
func (d *plainDecoder) ReadUnion(*smithy.Schema) (*smithy.Schema, error)         { return nil, d.stop() }
func (d *plainDecoder) ReadMap(*smithy.Schema) error                             { return d.stop() }
func (d *plainDecoder) ReadMapKey(*smithy.Schema) (string, bool, error)          { return "", false, d.stop() }
