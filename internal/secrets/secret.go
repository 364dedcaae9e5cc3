package secrets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"mcpctl/internal/keyring"
	"mcpctl/internal/program"
	"mcpctl/spec"
)

func (r *Resolver) secret(ctx context.Context, secret *spec.Secret) (string, error) {
	if value, ok := r.secrets[secret.Name]; ok {
		return value, nil
	}
	value, err := r.fetch(ctx, secret)
	if trimmed, ok := strings.CutSuffix(value, "\n"); ok {
		value = strings.TrimSuffix(trimmed, "\r")
	}
	switch {
	case err != nil:
	case value == "":
		err = errors.New("it is empty")
	case strings.ContainsRune(value, 0):
		err = errors.New("it holds a NUL byte, which no variable, argument or header can carry")
	}
	if err != nil {
		return "", SecretFailed.Errorf("secret %q: %w", secret.Name, err).WithHint("%s", hint(secret))
	}
	if r.secrets == nil {
		r.secrets = map[string]string{}
	}
	r.secrets[secret.Name] = value
	return value, nil
}

func hint(secret *spec.Secret) string {
	switch {
	case secret.File != "":
		return "put the value in " + secret.File
	case secret.Keyring != "":
		return fmt.Sprintf(`store the value in the keyring with the service "mcpctl" and the user name %q`, secret.Keyring)
	default:
		return "run the secret's command yourself to see why"
	}
}

func (r *Resolver) fetch(ctx context.Context, secret *spec.Secret) (string, error) {
	switch {
	case secret.File != "":
		text, err := readText(r.Host.Resolve(r.Dir, secret.File))
		return string(text), err
	case len(secret.Command) > 0:
		return r.output(ctx, secret.Command)
	case r.Keyring == nil:
		return "", keyring.ErrUnavailable
	default:
		return r.Keyring.Get(secret.Keyring)
	}
}

// output runs a secret's command. It gets no stdin, which belongs to the client. Its stderr is
// dropped: a script that traces itself prints the value there, and clients keep stderr in logs.
func (r *Resolver) output(ctx context.Context, argv []string) (string, error) {
	found, err := program.Find(r.Host, argv, r.Dir, Inherited(r.Environ, aliased(r.Environ)))
	if err != nil {
		return "", fmt.Errorf("%s: %w", argv[0], err)
	}
	found.Dir = r.Dir
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	cmd, stdout := found.Command(ctx), boundedOutput{stop: stop}
	// The command may leave an agent behind that holds the pipe for good.
	cmd.Stdout, cmd.WaitDelay = &stdout, time.Second
	if err = cmd.Run(); errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return "", fmt.Errorf("%s failed: %w", argv[0], err)
	}
	text, err := decode(stdout.content)
	return string(text), err
}

type boundedOutput struct {
	// stop ends the command once it has printed too much.
	stop    context.CancelCauseFunc
	content []byte
}

func (b *boundedOutput) Write(p []byte) (int, error) {
	if len(b.content)+len(p) > sizeLimit {
		b.stop(fmt.Errorf("it printed more than %d MiB", sizeLimit>>20))
		return 0, io.ErrShortWrite
	}
	b.content = append(b.content, p...)
	return len(p), nil
}
