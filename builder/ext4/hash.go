package ext4

import "math/bits"

// A hashSeed is the starting state of the hash that orders a directory's
// index: "half MD4", with names read as unsigned bytes.
type hashSeed [4]uint32

const hashHalfMD4 = 1

func (state hashSeed) hash(name string) uint32 {
	for ; name != ""; name = name[min(len(name), 32):] {
		// A word starts as the remaining length in each byte, and takes in up to
		// four bytes of the name from the right.
		var words [8]uint32
		for i := range words {
			words[i] = uint32(len(name)) * 0x01010101
			for j := 4 * i; j < min(4*i+4, len(name)); j++ {
				words[i] = words[i]<<8 | uint32(name[j])
			}
		}
		state = state.mix(&words)
	}
	const endOfDirectory = 0xFFFFFFFE // readdir reserves this position
	return min(state[1]&^hashContinued, endOfDirectory-2)
}

// halfMD4Rounds are the three rounds of MD4, cut to eight words.
var halfMD4Rounds = [3]struct {
	constant uint32
	order    [8]int
	shifts   [4]int
}{
	{0, [8]int{0, 1, 2, 3, 4, 5, 6, 7}, [4]int{3, 7, 11, 19}},
	{0x5A827999, [8]int{1, 3, 5, 7, 0, 2, 4, 6}, [4]int{3, 5, 9, 13}},
	{0x6ED9EBA1, [8]int{3, 7, 2, 6, 1, 5, 0, 4}, [4]int{3, 9, 11, 15}},
}

func (state hashSeed) mix(words *[8]uint32) hashSeed {
	a, b, c, d := state[0], state[1], state[2], state[3]
	for i := range halfMD4Rounds {
		round := &halfMD4Rounds[i]
		for step, word := range round.order {
			f := [3]uint32{b&c | ^b&d, b&c | b&d | c&d, b ^ c ^ d}[i]
			a, b, c, d = d, bits.RotateLeft32(a+f+words[word]+round.constant, round.shifts[step%4]), b, c
		}
	}
	return hashSeed{state[0] + a, state[1] + b, state[2] + c, state[3] + d}
}
