//go:build !race

package berthtest

const race = false
