package plugin

// The parameters and results of the methods for login terminals and duplex channels.

// A Channel identifies a login terminal or a duplex channel, by the id that each side gave it.
type Channel struct {
	HostRouteID     string `json:"hostRouteId"`
	WorkerSessionID string `json:"workerSessionId"`
}

// A ClosingChannel is a channel whose opening the host may never have heard of.
type ClosingChannel struct {
	HostRouteID     string `json:"hostRouteId"`
	WorkerSessionID string `json:"workerSessionId,omitempty"` // a worker adds it when it closes a duplex channel
}

// A LoginSession identifies a login terminal to its worker.
type LoginSession struct {
	WorkerSessionID string `json:"workerSessionId"`
}

// LoginOpenParams start an agent's login in a sandbox.
type LoginOpenParams struct {
	HostRouteID     string `json:"hostRouteId"`
	DriverKey       string `json:"driverKey"`
	CompanyID       string `json:"companyId"`
	EnvironmentID   string `json:"environmentId"`
	ProviderLeaseID string `json:"providerLeaseId"`
	LoginCommandKey string `json:"loginCommandKey"` // claude, codex or grok
	SessionHome     string `json:"sessionHome"`
}

// LoginInputParams carry typed text.
type LoginInputParams struct {
	WorkerSessionID string `json:"workerSessionId"`
	Data            string `json:"data"`
}

// LoginOutputParams carry a login's output.
type LoginOutputParams struct {
	Channel
	Chunk string `json:"chunk"`
}

// LoginExitParams say how a login ended.
type LoginExitParams struct {
	Channel
	ExitCode *int `json:"exitCode"`
}

// DuplexOpenParams start a command whose input and output are a channel.
type DuplexOpenParams struct {
	HostRouteID     string       `json:"hostRouteId"`
	DriverKey       string       `json:"driverKey"`
	CompanyID       string       `json:"companyId"`
	EnvironmentID   string       `json:"environmentId"`
	ProviderLeaseID string       `json:"providerLeaseId"`
	Command         List[string] `json:"command"`
}

// DuplexWriteParams carry that command's input.
type DuplexWriteParams struct {
	Channel
	Data Bytes `json:"data"`
}

// DuplexDataParams carry its output.
type DuplexDataParams struct {
	Channel
	Chunk Bytes `json:"chunk"`
}

// DuplexExitParams say how it ended.
type DuplexExitParams struct {
	Channel
	ExitCode        *int `json:"exitCode"`
	TransportClosed bool `json:"transportClosed,omitempty"`
}
