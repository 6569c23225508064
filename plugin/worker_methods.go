package plugin

// The table of methods that a host calls.

import (
	"context"
	"encoding/json"
	"slices"
)

// A WorkerMethod is served by a worker, with parameters P and result R.
type WorkerMethod[P, R any] struct{ Name string }

// Call is the typed form of [Conn.Call].
func (m WorkerMethod[P, R]) Call(ctx context.Context, c *Conn, inv *Invocation, params P) (R, error) {
	var result R
	err := c.Call(ctx, inv, m.Name, params, &result)
	return result, err
}

// WorkerMethods returns the names of all requests that a host can make.
func WorkerMethods() []string { return slices.Clone(workerMethods) }

var workerMethods = make([]string, 0, 39)

func workerMethod[P, R any](name string) WorkerMethod[P, R] {
	workerMethods = append(workerMethods, name)
	return WorkerMethod[P, R]{name}
}

// The life cycle.
var (
	Initialize     = workerMethod[InitializeParams, InitializeResult]("initialize")
	Health         = workerMethod[struct{}, HealthResult]("health")
	Shutdown       = workerMethod[struct{}, Void]("shutdown")
	ValidateConfig = workerMethod[ValidateConfigParams, ValidateConfigResult]("validateConfig")
	ConfigChanged  = workerMethod[ConfigChangedParams, Void]("configChanged")
)

// A plugin's work. OnEvent may be a notification; as a request, its answer says
// that the handlers have run.
var (
	OnEvent          = workerMethod[OnEventParams, Void]("onEvent")
	RunJob           = workerMethod[RunJobParams, Void]("runJob")
	HandleWebhook    = workerMethod[WebhookParams, Void]("handleWebhook")
	HandleAPIRequest = workerMethod[APIRequest, APIResponse]("handleApiRequest")
	GetData          = workerMethod[GetDataParams, json.RawMessage]("getData")
	PerformAction    = workerMethod[PerformActionParams, json.RawMessage]("performAction")
	ExecuteTool      = workerMethod[ExecuteToolParams, ToolResult]("executeTool")
)

// OnAgentSessionEvent is only ever a notification, so [WorkerMethods] omits it.
var OnAgentSessionEvent = WorkerMethod[AgentSessionEvent, Void]{"agents.sessions.event"}

// Things in other services.
var (
	DetectExternalObjects  = workerMethod[DetectObjectsParams, DetectObjectsResult]("detectExternalObjects")
	ResolveExternalObject  = workerMethod[ResolveObjectParams, ResolveObjectResult]("resolveExternalObject")
	RefreshExternalObjects = workerMethod[RefreshObjectsParams, RefreshObjectsResult]("refreshExternalObjects")
)

// An environment driver's sandboxes.
var (
	EnvironmentValidateConfig        = workerMethod[ValidateEnvironmentParams, ValidateEnvironmentResult]("environmentValidateConfig")
	EnvironmentProbe                 = workerMethod[Environment, ProbeResult]("environmentProbe")
	EnvironmentAcquireLease          = workerMethod[AcquireLeaseParams, Lease]("environmentAcquireLease")
	EnvironmentResumeLease           = workerMethod[ResumeLeaseParams, Lease]("environmentResumeLease")
	EnvironmentReleaseLease          = workerMethod[EndLeaseParams, *LeaseReceipt]("environmentReleaseLease")
	EnvironmentDestroyLease          = workerMethod[EndLeaseParams, *LeaseReceipt]("environmentDestroyLease")
	EnvironmentRealizeWorkspace      = workerMethod[RealizeWorkspaceParams, RealizeWorkspaceResult]("environmentRealizeWorkspace")
	EnvironmentExecute               = workerMethod[ExecuteParams, ExecuteResult]("environmentExecute")
	EnvironmentRunnerIngressEndpoint = workerMethod[IngressParams, IngressEndpoint]("environmentRunnerIngressEndpoint")
	EnvironmentSyncIn                = workerMethod[SyncParams, SyncResult]("environmentSyncIn")
	EnvironmentSyncOut               = workerMethod[SyncParams, SyncResult]("environmentSyncOut")
)

// An environment driver's templates.
var (
	EnvironmentStartInteractiveSetup  = workerMethod[StartSetupParams, SetupSession]("environmentStartInteractiveSetup")
	EnvironmentGetInteractiveSetup    = workerMethod[GetSetupParams, SetupSession]("environmentGetInteractiveSetup")
	EnvironmentCancelInteractiveSetup = workerMethod[CancelSetupParams, CancelSetupResult]("environmentCancelInteractiveSetup")
	EnvironmentCaptureTemplate        = workerMethod[CaptureTemplateParams, CaptureTemplateResult]("environmentCaptureTemplate")
	EnvironmentDeleteTemplate         = workerMethod[DeleteTemplateParams, DeleteTemplateResult]("environmentDeleteTemplate")
)

// Login terminals and duplex channels.
var (
	LoginPTYOpen       = workerMethod[LoginOpenParams, LoginSession]("loginPtyOpen")
	LoginPTYInput      = workerMethod[LoginInputParams, Void]("loginPtyInput")
	LoginPTYStop       = workerMethod[LoginSession, Void]("loginPtyStop")
	LoginPTYClose      = workerMethod[ClosingChannel, ClosingChannel]("loginPtyClose")
	DuplexChannelOpen  = workerMethod[DuplexOpenParams, Channel]("duplexChannelOpen")
	DuplexChannelWrite = workerMethod[DuplexWriteParams, Void]("duplexChannelWrite")
	DuplexChannelStop  = workerMethod[Channel, Void]("duplexChannelStop")
	DuplexChannelClose = workerMethod[ClosingChannel, ClosingChannel]("duplexChannelClose")
)
