apiVersion: v1
kind: Pod
---
apiVersion: cilium.io/v1alpha1
kind: "TracingPolicyNamespaced"
spec:
  lists:
  - name: calls
    type: syscalls
    values:
    - sys_read
    - sys_gone
  kprobes:
  - &read
    call: vfs_read
    syscall: false
    args:
    - {index: 0, type: file}
    - {index: 0, type: sock}
    - {index: 0, type: uint64, resolve: f_inode.i_gone}
    - {index: 2, type: uint32}
    - {index: 3, type: int}
    - {index: 4, type: int}
  - <<: *read
    call: vfs_gone
    ignore: {callNotFound: true}
  - call: list:calls
  - call: vfs_write
  uprobes:
  - path: /bin/sh
