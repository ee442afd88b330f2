# One manager on every Nomad client that has raw_exec enabled. See docs/cluster.md.
#
#   nomad var put nomad/jobs/sessiond declared=@declared.yaml secrets=@secrets.yaml \
#     certificate=@node.pem key=@node.key
#   nomad job run sessiond.nomad.hcl

variable "program" {
  description = "Where `make install` put sessiond on each node"
  default     = "/usr/local/bin/sessiond"
}

variable "root" {
  description = "The state directory. It is outside the allocation, so that it outlasts one."
  default     = "/var/lib/sessiond"
}

variable "settings" {
  description = "Further lines of the config file"
  default     = "capacity: {sessions: 1000}"
}

job "sessiond" {
  type = "system"

  update {
    max_parallel = 1
    stagger      = "30s"
  }

  group "node" {
    network {
      port "api" { static = 8443 }
      port "report" { static = 8444 }
    }

    # Sessions have no network until a manager is back, so never give up.
    restart {
      mode     = "delay"
      delay    = "1s"
      attempts = 10
      interval = "1m"
    }

    task "manager" {
      driver       = "raw_exec"
      kill_timeout = "20s"
      kill_signal  = "SIGTERM"

      config {
        command = "/bin/sh"
        args    = ["${NOMAD_TASK_DIR}/start", var.program, var.root, "${NOMAD_TASK_DIR}/config.yaml"]
      }

      # Nomad kills all that is in a task's cgroup, so sessions get one of their own.
      template {
        destination = "local/start"
        data        = <<-END
          set -e
          if [ -e /sys/fs/cgroup/cgroup.controllers ]; then
            mkdir -p /sys/fs/cgroup/sessiond
          else
            for controller in memory pids cpu cpuacct freezer; do
              mkdir -p /sys/fs/cgroup/$controller/sessiond
            done
          fi
          SESSIOND_NODE=$(echo '{{ env "node.unique.name" }}' | cut -d . -f 1 | tr A-Z a-z)
          export SESSIOND_NODE
          exec "$1" --root "$2" --config "$3" --cgroup-parent /sessiond
        END
      }

      template {
        destination = "local/config.yaml"
        data        = <<-END
          listen: '{{ env "NOMAD_ADDR_api" }}'
          node: {report: '{{ env "NOMAD_ADDR_report" }}'}
          tls: {certificate: ../secrets/node.pem, key: ../secrets/node.pem}
          declared: [../secrets/declared.yaml, ../secrets/secrets.yaml]
          ${var.settings}
        END
      }

      template {
        destination   = "secrets/node.pem"
        perms         = "600"
        change_mode   = "signal"
        change_signal = "SIGHUP"
        data          = <<-END
          {{ with nomadVar "nomad/jobs/sessiond" }}{{ .certificate }}
          {{ .key }}{{ end }}
        END
      }

      # The manager notices a change of these two by itself.
      template {
        destination = "secrets/declared.yaml"
        perms       = "600"
        change_mode = "noop"
        data        = "{{ with nomadVar \"nomad/jobs/sessiond\" }}{{ .declared }}{{ end }}"
      }

      template {
        destination = "secrets/secrets.yaml"
        perms       = "600"
        change_mode = "noop"
        data        = "{{ with nomadVar \"nomad/jobs/sessiond\" }}{{ .secrets }}{{ end }}"
      }

      # For the manager and its helpers. Nomad does not see what sessions use.
      resources {
        cpu    = 1000
        memory = 2048
      }
    }
  }
}
