# The sweep of one target. Replace TARGET with its name, and the image with yours.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: reaper-TARGET
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: reaper-TARGET
spec:
  schedule: "0 3 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # A refusal would only repeat, and the next sweep finishes what this one leaves.
      backoffLimit: 0
      # reaper has its own deadline, --timeout. This one is a backstop.
      activeDeadlineSeconds: 7200
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext: {runAsNonRoot: true, runAsUser: 65534, fsGroup: 65534, fsGroupChangePolicy: OnRootMismatch}
          containers:
            - name: reaper
              image: registry.example.com/reaper:1.0.0
              command: [reaper, sweep, --target, TARGET, --yes, --wait]
              env:
                - {name: REAPER_CONFIG, value: /etc/reaper/config.yaml}
                - {name: OS_CLIENT_CONFIG_FILE, value: /etc/reaper/clouds.yaml}
                - {name: JUJU_DATA, value: /etc/reaper}
                - {name: XDG_STATE_HOME, value: /var/lib/reaper}
              volumeMounts:
                - {name: settings, mountPath: /etc/reaper, readOnly: true}
                - {name: journal, mountPath: /var/lib/reaper}
              securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumes:
            - {name: settings, secret: {secretName: reaper-TARGET}}
            - {name: journal, persistentVolumeClaim: {claimName: reaper-TARGET}}
