package ext4

// superblock is struct ext4_super_block.
type superblock struct {
	Inodes           uint32
	BlocksLo         uint32
	_                uint32 // blocks reserved for root: none
	FreeBlocksLo     uint32
	FreeInodes       uint32
	FirstDataBlock   uint32
	LogBlockSize     uint32 // in KiB
	LogClusterSize   uint32
	BlocksPerGroup   uint32
	ClustersPerGroup uint32
	InodesPerGroup   uint32
	MountTime        uint32
	WriteTime        uint32
	MountCount       uint16
	MaxMountCount    int16
	Magic            uint16
	State            uint16
	Errors           uint16
	_                uint16
	CheckTime        uint32
	_                [2]uint32 // check interval, creator
	Revision         uint32
	_                [2]uint16 // who may use reserved blocks
	FirstInode       uint32
	InodeSize        uint16
	Group            uint16 // that holds this copy
	Compat           uint32
	Incompat         uint32
	ROCompat         uint32
	UUID             [16]byte
	Label            [maxLabel]byte
	_                [88]byte // last mount point, preallocation, external journal
	JournalInode     uint32
	_                uint32
	LastOrphan       uint32
	HashSeed         hashSeed
	HashVersion      uint8
	JournalBackup    uint8
	DescriptorSize   uint16
	MountOptions     uint32
	FirstMetaGroup   uint32
	CreationTime     uint32
	JournalMap       blockMap // this and the size repeat the journal's inode
	JournalSizeHi    uint32
	JournalSizeLo    uint32
	BlocksHi         uint32
	_                uint32
	FreeBlocksHi     uint32
	MinExtraSize     uint16
	WantExtraSize    uint16
	Flags            uint32
	_                [16]byte // RAID, multiple mount protection
	LogGroupsPerFlex uint8
	ChecksumType     uint8
	_                [210]byte // statistics, snapshots, errors, quota
	OverheadBlocks   uint32    // unless it is right, mounting rewrites every backup
	_                [36]byte  // encryption
	ChecksumSeed     crc
	_                [392]byte
	Checksum         crc
}

const (
	superblockOffset = 1024
	superblockSize   = 1024
	magic            = 0xEF53

	stateClean        = 1
	errorsRemountRO   = 2
	revisionDynamic   = 1
	flagUnsignedHash  = 2
	checksumCRC32C    = 1
	journalBackupMap  = 1
	mountXattrsAndACL = 0x4 | 0x8

	// A flex group must not span blocks of descriptors: growing such a
	// filesystem online, Linux 6.12 writes their backups to the wrong places.
	logGroupsPerFlex = 4
)

// Features that any implementation may ignore.
const (
	compatJournal  = 0x4
	compatXattr    = 0x8
	compatDirIndex = 0x20

	compat = compatJournal | compatXattr | compatDirIndex
)

// Features that a reader must know.
const (
	incompatFileType     = 0x2
	incompatRecover      = 0x4
	incompatMetaGroups   = 0x10
	incompatExtents      = 0x40
	incompat64Bit        = 0x80
	incompatFlexGroups   = 0x200
	incompatChecksumSeed = 0x2000

	incompat = incompatFileType | incompatExtents | incompat64Bit | incompatFlexGroups | incompatChecksumSeed
)

// Features that a writer must know.
const (
	roCompatSparseSuper = 0x1
	roCompatLargeFile   = 0x2
	roCompatHugeFile    = 0x8
	roCompatDirLinks    = 0x20
	roCompatExtraSize   = 0x40
	roCompatChecksums   = 0x400

	roCompat = roCompatSparseSuper | roCompatLargeFile | roCompatHugeFile | roCompatDirLinks | roCompatExtraSize | roCompatChecksums
)

func superblockChecksum(b []byte) crc { return crcStart.add(b[:superblockSize-4]) }

// encode stores the superblock, with its checksum, at the start of b.
func (s *superblock) encode(b []byte) {
	put(b, s)
	s.Checksum = superblockChecksum(b)
	put(b, s)
}

// superblock returns the primary superblock, once all else has been written.
func (w *writer) superblock(uuid [16]byte, freeBlocks int64) superblock {
	var now uint32
	if !w.options.Time.IsZero() {
		now = uint32(min(max(w.options.Time.Unix(), 0), 1<<32-1))
	}
	journal := &w.inodes[journalInode-1]
	inodes := w.groups * w.inodesPerGroup
	s := superblock{
		Magic: magic, Revision: revisionDynamic, State: stateClean, Errors: errorsRemountRO, MaxMountCount: -1,
		Compat: compat, Incompat: incompat, ROCompat: roCompat, MountOptions: mountXattrsAndACL,
		UUID: uuid, ChecksumType: checksumCRC32C, ChecksumSeed: w.seed,
		WriteTime: now, CheckTime: now, CreationTime: now,

		BlocksLo: uint32(w.blocks), FreeBlocksLo: uint32(freeBlocks), OverheadBlocks: uint32(w.overhead()),
		LogBlockSize: 2, LogClusterSize: 2, BlocksPerGroup: blocksPerGroup, ClustersPerGroup: blocksPerGroup,
		DescriptorSize: descriptorSize, LogGroupsPerFlex: logGroupsPerFlex,

		Inodes: uint32(inodes), FreeInodes: uint32(inodes - int64(len(w.inodes))), InodesPerGroup: uint32(w.inodesPerGroup),
		FirstInode: lostFoundInode, InodeSize: inodeSize, MinExtraSize: extraInodeSize, WantExtraSize: extraInodeSize,

		HashSeed: w.hashSeed, HashVersion: hashHalfMD4, Flags: flagUnsignedHash,
		JournalInode: journalInode, JournalBackup: journalBackupMap, JournalMap: journal.blockMap, JournalSizeLo: uint32(journal.size),
	}
	copy(s.Label[:], w.options.Label)
	return s
}
