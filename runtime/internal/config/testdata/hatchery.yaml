release:
  url: https://example.com/images/
  key: cosign.pub
contexts:
  myproject:
    directory: C:\Users\you\myproject\
    description: "Zoë's project"
    additional_directories:
      - C:\data
      - D:/old/data
      - {path: C:\docs, name: data, read_only: true}
    sandbox:
      backend: hcs
      base_image: C:\images\base.vhdx
      kernel: release
      memory: 4GB
      cpus: 4
      disk_size: 30
      root_size: 512MB
      persistent_paths: [/home/claude/.cache/, /home/claude, /home/claude/.cache]
      provision: |
        npm install -g typescript
      computer_use: true
      desktop: {width: 1920, height: 1080}
      network:
        mode: allowlist
        allow: [example.com, "*.example.org:443"]
        host_ports: [5432]
        subnet: 10.9.0.0/24
        ca_certificates: [certs\ca.pem]
      ports: [3000, 8080:22]
      secrets:
        - {env: API_KEY, hosts: [api.example.com]}
  plain:
    directory: .
