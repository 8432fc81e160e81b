// Package manual has only tests. They take the commands out of the README, the
// manual's pages and the recipes, run them in a real shell against simulated
// clouds and controllers, and judge by the exit code and what the cloud still
// holds. They also follow the tutorial and every relative link, and count the words.
package manual
