# What Ubuntu adds to base. The suite noble brings it in by itself.
name: ubuntu
extends: base
suite: noble

packages:
  - ubuntu-keyring

run:
  # The guest's sources are apt's example, which lacks universe.
  - sed -i 's/^deb .* main\b/& universe/; s/^deb-src /# &/' /etc/apt/sources.list
