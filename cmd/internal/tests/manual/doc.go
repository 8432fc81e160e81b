// Package manual has only tests. They take the commands out of the README, the
// CI and sweep pages and the recipes, run them in a real shell against simulated
// clouds and controllers, and judge by the exit code and what the cloud still
// holds. They also follow every relative link of the manual.
package manual
