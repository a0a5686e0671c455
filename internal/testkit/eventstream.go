package testkit

import (
	"encoding/binary"
	"hash/crc32"
	"strings"
)

// AWSEvent returns one frame of AWS's binary event stream. It is written from the format's description, and not with
// the library that pith reads it with. A name that ends in "Exception" makes it a failure.
func AWSEvent(name, payload string) []byte {
	kind := "event"
	if strings.HasSuffix(name, "Exception") {
		kind = "exception"
	}
	var headers []byte
	for _, header := range [][2]string{{":" + kind + "-type", name}, {":content-type", "application/json"}, {":message-type", kind}} {
		const stringType = 7
		headers = append(headers, byte(len(header[0])))
		headers = append(headers, header[0]...)
		headers = append(headers, stringType)
		headers = binary.BigEndian.AppendUint16(headers, uint16(len(header[1])))
		headers = append(headers, header[1]...)
	}
	const lengthsAndSums = 16
	frame := binary.BigEndian.AppendUint32(nil, uint32(lengthsAndSums+len(headers)+len(payload)))
	frame = binary.BigEndian.AppendUint32(frame, uint32(len(headers)))
	frame = binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame))
	frame = append(frame, headers...)
	frame = append(frame, payload...)
	return binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame))
}
