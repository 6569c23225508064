package main

// The rpc suite's peer. Its messages are protobuf's own wrappers, so that nothing
// has to be generated.

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

var grpcHandshake = goplugin.HandshakeConfig{ProtocolVersion: 1, MagicCookieKey: "BENCH", MagicCookieValue: "rpc"}

var grpcService = grpc.ServiceDesc{
	ServiceName: "Bench",
	Methods: []grpc.MethodDesc{{
		MethodName: "Echo",
		Handler: func(_ any, _ context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
			m := new(wrapperspb.StringValue)
			return m, decode(m)
		},
	}},
	Streams: []grpc.StreamDesc{{
		StreamName:    "Drain",
		ClientStreams: true,
		Handler: func(_ any, stream grpc.ServerStream) error {
			var received int64
			for {
				var piece wrapperspb.BytesValue
				if err := stream.RecvMsg(&piece); errors.Is(err, io.EOF) {
					return stream.SendMsg(wrapperspb.Int64(received))
				} else if err != nil {
					return err
				}
				received += int64(len(piece.Value))
			}
		},
	}},
}

type grpcPlugin struct {
	goplugin.NetRPCUnsupportedPlugin
}

func (grpcPlugin) GRPCServer(_ *goplugin.GRPCBroker, s *grpc.Server) error {
	s.RegisterService(&grpcService, nil)
	return nil
}

func (grpcPlugin) GRPCClient(_ context.Context, _ *goplugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return conn, nil
}

func serveGRPC() {
	goplugin.Serve(&goplugin.ServeConfig{
		HandshakeConfig: grpcHandshake,
		Plugins:         goplugin.PluginSet{"bench": grpcPlugin{}},
		GRPCServer:      goplugin.DefaultGRPCServer,
	})
}

// goPlugin returns the client of a plugin that has yet to start.
func goPlugin(cmd *exec.Cmd) *goplugin.Client {
	return goplugin.NewClient(&goplugin.ClientConfig{
		HandshakeConfig:  grpcHandshake,
		Plugins:          goplugin.PluginSet{"bench": grpcPlugin{}},
		Cmd:              cmd,
		SkipHostEnv:      true,
		AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		Logger:           hclog.NewNullLogger(),
	})
}

func grpcChild(r *rig) child {
	client := goPlugin(r.command(must(os.Executable()), "-serve", "grpc"))
	conn := must(must(client.Client()).Dispense("bench")).(*grpc.ClientConn)
	ctx := context.Background()
	return child{
		echo: func(text string) string {
			var reply wrapperspb.StringValue
			check(conn.Invoke(ctx, "/Bench/Echo", wrapperspb.String(text), &reply))
			return reply.Value
		},
		upload: func(piece []byte, count int) int64 {
			stream := must(conn.NewStream(ctx, &grpcService.Streams[0], "/Bench/Drain"))
			for range count {
				check(stream.SendMsg(wrapperspb.Bytes(piece)))
			}
			check(stream.CloseSend())
			var received wrapperspb.Int64Value
			check(stream.RecvMsg(&received))
			return received.Value
		},
		stop: client.Kill,
	}
}
