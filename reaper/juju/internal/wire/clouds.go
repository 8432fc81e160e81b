package wire

// Clouds is the reply to Cloud.Clouds, by each cloud's tag.
type Clouds struct {
	Clouds map[string]Cloud `json:"clouds,omitempty"`
}

// Cloud is the definition of one.
type Cloud struct {
	Type     string        `json:"type"`
	Endpoint string        `json:"endpoint,omitempty"`
	Regions  []CloudRegion `json:"regions,omitempty"`
	CACerts  []string      `json:"ca-certificates,omitempty"`
	Insecure bool          `json:"skip-tls-verify,omitempty"`
}

// CloudRegion has an Endpoint only if that may differ from its cloud's.
type CloudRegion struct {
	Name     string `json:"name,omitempty"`
	Endpoint string `json:"endpoint,omitempty"`
}
