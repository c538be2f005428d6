// Package mounttest lets tests on Linux mount file systems that no other process sees.
package mounttest
