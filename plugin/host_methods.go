package plugin

// The table of methods that a worker calls.

import (
	"context"
	"encoding/json"
	"slices"
)

// A HostMethod is served by the host, with parameters P and result R.
type HostMethod[P, R any] struct {
	Name         string
	Capability   string // what the plugin must have been granted; "" if nothing
	Notification bool   // it has no answer, so a refusal goes unseen
}

// Call is the typed form of [Host.Call], or for a notification, of [Host.Notify].
func (m HostMethod[P, R]) Call(ctx context.Context, host *Host, params P) (R, error) {
	var result R
	if m.Notification {
		return result, host.Notify(ctx, m.Name, params)
	}
	err := host.Call(ctx, m.Name, params, &result)
	return result, err
}

// HostMethods returns all that this package declares, without their types. For any
// other method, use [Host.Call].
func HostMethods() []HostMethod[any, json.RawMessage] { return slices.Clone(hostMethods) }

var hostMethods = make([]HostMethod[any, json.RawMessage], 0, 128)

func declare[P, R any](m HostMethod[P, R]) HostMethod[P, R] {
	hostMethods = append(hostMethods, HostMethod[any, json.RawMessage](m))
	return m
}

func hostMethod[P, R any](name, capability string) HostMethod[P, R] {
	return declare(HostMethod[P, R]{Name: name, Capability: capability})
}

func notification[P any](name string) HostMethod[P, Void] {
	return declare(HostMethod[P, Void]{Name: name, Notification: true})
}

// Config and storage. StateGet gives null for a key that has no value.
var (
	ConfigGet      = hostMethod[ConfigGetParams, Object]("config.get", "")
	SecretsResolve = hostMethod[SecretResolveParams, string]("secrets.resolve", "secrets.read-ref")
	StateGet       = hostMethod[StateKey, json.RawMessage]("state.get", "plugin.state.read")
	StateSet       = hostMethod[StateSetParams, Void]("state.set", "plugin.state.write")
	StateDelete    = hostMethod[StateKey, Void]("state.delete", "plugin.state.write")
	EntitiesUpsert = hostMethod[EntityUpsertParams, Entity]("entities.upsert", "")
	EntitiesList   = hostMethod[EntityListParams, List[Entity]]("entities.list", "")
)

// The plugin's database. DBQuery gives an object for each row.
var (
	DBNamespace = hostMethod[struct{}, string]("db.namespace", "database.namespace.read")
	DBQuery     = hostMethod[SQLParams, List[json.RawMessage]]("db.query", "database.namespace.read")
	DBExecute   = hostMethod[SQLParams, DBExecuteResult]("db.execute", "database.namespace.write")
)

// Local folders.
var (
	LocalFoldersDeclarations    = hostMethod[struct{}, List[LocalFolder]]("localFolders.declarations", "")
	LocalFoldersConfigure       = hostMethod[FolderConfigureParams, FolderStatus]("localFolders.configure", "local.folders")
	LocalFoldersStatus          = hostMethod[FolderRef, FolderStatus]("localFolders.status", "local.folders")
	LocalFoldersList            = hostMethod[FolderListParams, FolderListing]("localFolders.list", "local.folders")
	LocalFoldersReadText        = hostMethod[FolderFileParams, string]("localFolders.readText", "local.folders")
	LocalFoldersWriteTextAtomic = hostMethod[FolderWriteParams, FolderStatus]("localFolders.writeTextAtomic", "local.folders")
	LocalFoldersDeleteFile      = hostMethod[FolderFileParams, FolderStatus]("localFolders.deleteFile", "local.folders")
)

// Events, the network, and streams to the plugin's pages.
var (
	EventsEmit      = hostMethod[EmitParams, Void]("events.emit", "events.emit")
	EventsSubscribe = hostMethod[SubscribeParams, Void]("events.subscribe", "events.subscribe")
	HTTPFetch       = hostMethod[FetchParams, FetchResult]("http.fetch", "http.outbound")
	StreamsOpen     = notification[Stream]("streams.open")
	StreamsEmit     = notification[StreamEmitParams]("streams.emit")
	StreamsClose    = notification[Stream]("streams.close")
)

// Records of what a plugin does. A host accepts Log as a request too.
var (
	Log            = notification[LogParams]("log")
	ActivityLog    = hostMethod[ActivityParams, Void]("activity.log", "activity.log.write")
	MetricsWrite   = hostMethod[MetricParams, Void]("metrics.write", "metrics.write")
	TelemetryTrack = hostMethod[TelemetryParams, Void]("telemetry.track", "telemetry.track")
	SpanRecord     = hostMethod[SpanParams, Void]("span.record", "environment.drivers.register")
)

// An environment driver's output. ExecuteLog needs the context of its [EnvironmentExecute].
var (
	ExecuteLog        = notification[ExecuteLogParams]("execute.log")
	LoginPTYOutput    = notification[LoginOutputParams]("loginPty.output")
	LoginPTYExit      = notification[LoginExitParams]("loginPty.exit")
	DuplexChannelData = notification[DuplexDataParams]("duplexChannel.data")
	DuplexChannelExit = notification[DuplexExitParams]("duplexChannel.exit")
)
