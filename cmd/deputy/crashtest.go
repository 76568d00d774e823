//go:build crashtest

package main

import "github.com/deputy/deputy/internal/crash"

func init() { crash.Arm() }
