package xml

var DecodePlain = decodePlain
