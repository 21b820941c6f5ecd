// SPDX-License-Identifier: GPL-2.0-only
package main

import (
	"fmt"
	"os"
	"strconv"
)

func mix(x int) int { return x*x%1000003 + 7 }

//go:noinline
func innermost(rounds int) (sum int) {
	for i := 0; i < rounds; i++ {
		sum = mix(sum)
	}
	return
}

//go:noinline
func between(rounds int) int { return innermost(rounds) + 1 }

func main() {
	rounds, _ := strconv.Atoi(os.Args[1])
	fmt.Println(between(rounds))
}
