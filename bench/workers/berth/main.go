// Berth is the smallest plugin on package plugin.
package main

import (
	"log"

	"github.com/berth/berth/plugin"
)

func main() {
	if err := new(plugin.Worker).Run(); err != nil {
		log.Fatal(err)
	}
}
