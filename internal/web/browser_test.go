package web_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"peersearch/internal/testcluster"
)

// browser is one tab of headless Chromium. Its methods fail the test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func findChromium(t *testing.T) string {
	for _, name := range []string{os.Getenv("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	const advice = "install Chromium, or name it in CHROMIUM, to test the page"
	if os.Getenv("CI") != "" {
		t.Fatal(advice)
	}
	t.Skip(advice)
	return ""
}

// newBrowser also fails the test on an uncaught exception or a breach of the page's policy.
func newBrowser(t *testing.T) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(findChromium(t)), chromedp.WindowSize(1200, 800), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("lang", "en-US"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium will not start as root with it
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages, drained := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(drained)
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.Type == chromedp.ConsoleException || strings.Contains(message.Text, "Content Security Policy") {
				t.Errorf("the page reports: %s (%s:%d)", message.Text, message.URL, message.Line+1)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		stop()
		<-drained
	})
	return &browser{t: t, ctx: ctx}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, testcluster.Patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatalf("%v; the page says:\n%s", err, b.eval(`document.body.innerText`))
	}
}

func (b *browser) open(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(url))
}

func (b *browser) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// click finds the element and clicks it in one step, since the page may redraw it at any time.
func (b *browser) click(selector string) {
	b.t.Helper()
	b.until(fmt.Sprintf(`(e => Boolean(e?.checkVisibility()) && !e.click())(document.querySelector(%q))`, selector), "true")
}

// eval returns the expression's value as a string, or the error's text.
func (b *browser) eval(expression string) string {
	ctx, cancel := context.WithTimeout(b.ctx, testcluster.Patience)
	defer cancel()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		return "failed: " + err.Error()
	}
	return value
}

// until waits for the expression's value to hold the text.
func (b *browser) until(expression, text string) {
	b.t.Helper()
	deadline := time.Now().Add(testcluster.Patience)
	for poll := time.Tick(20 * time.Millisecond); ; <-poll {
		value := b.eval(expression)
		if strings.Contains(value, text) && !strings.HasPrefix(value, "failed: ") {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("%s is %.500q, want %q; the page says:\n%.2000s", expression, value, text, b.eval(`document.body.innerText`))
		}
	}
}

// shows waits until the visible elements that match the selector hold the text.
func (b *browser) shows(selector, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.textContent).join("|")`, selector), text)
}

func (b *browser) signIn(peer *testcluster.Peer) (link string) {
	b.t.Helper()
	result := peer.Run("open", "--print")
	if err := result.Err(); err != nil {
		b.t.Fatal(err)
	}
	link = strings.TrimSpace(result.Stdout)
	b.open(link)
	b.until(`document.activeElement.id`, "q")
	return link
}

// search types a query over the one in the box.
func (b *browser) search(query string) {
	b.t.Helper()
	b.eval(`document.getElementById("q").select(), document.getElementById("q").focus()`)
	b.press(query + "\r")
}
