// A probe (see clients.py) for go-redis.
package main

import (
	"bufio"
	"context"
	"fmt"
	"os"

	"github.com/redis/go-redis/v9"
)

func main() {
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: os.Args[1:]})
	fmt.Println("ready")
	for keys := bufio.NewScanner(os.Stdin); keys.Scan(); {
		go func(key string) {
			if err := client.Get(context.Background(), key).Err(); err == nil || err == redis.Nil {
				fmt.Println(key, "ok")
			} else {
				fmt.Println(key, "failed")
			}
		}(keys.Text())
	}
}
