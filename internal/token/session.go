package token

import (
	"crypto/hmac"
	"crypto/rand"
	"maps"
	"strconv"
	"strings"
	"time"
)

const (
	// CodeLifetime is how long a sign-in code waits to be used.
	CodeLifetime = 5 * time.Minute
	// SessionLifetime is how long a browser stays signed in.
	SessionLifetime = 30 * 24 * time.Hour

	sessionPrefix = prefix + "session."
)

// NewCode returns a code that Redeem accepts once, on this peer, within CodeLifetime.
// A link can carry it where a token would linger in process lists and browser history.
func (k *Keeper) NewCode() string {
	code, now := rand.Text(), time.Now()
	k.codesMu.Lock()
	defer k.codesMu.Unlock()
	maps.DeleteFunc(k.codes, func(_ string, expiry time.Time) bool { return !now.Before(expiry) })
	k.codes[sign(k.secret, "code", code)] = now.Add(CodeLifetime)
	return code
}

// Redeem trades a code for a token that sees every group and lasts SessionLifetime.
func (k *Keeper) Redeem(code string) (token string, ok bool) {
	key, now := sign(k.secret, "code", code), time.Now()
	k.codesMu.Lock()
	expiry := k.codes[key]
	delete(k.codes, key)
	k.codesMu.Unlock()
	if !now.Before(expiry) {
		return "", false
	}
	end := strconv.FormatInt(now.Add(SessionLifetime).Unix(), 10)
	return sessionPrefix + end + "." + sign(k.secret, "session", end), true
}

// validSession needs no stored state, so a session outlives a restart.
func (k *Keeper) validSession(token string) bool {
	end, signature, _ := strings.Cut(strings.TrimPrefix(token, sessionPrefix), ".")
	if !hmac.Equal([]byte(signature), []byte(sign(k.secret, "session", end))) {
		return false
	}
	seconds, err := strconv.ParseInt(end, 10, 64)
	return err == nil && time.Now().Unix() < seconds
}
