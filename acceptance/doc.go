// Package acceptance only has tests. They use Hatchery as a newcomer does: they
// install it, follow the manual, and run its GitHub Action.
package acceptance
