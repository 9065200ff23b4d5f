# Prometheus's alert rules for "ibwarden watch". They expect the scrape job to be called ibwarden.
# Alerts on ibwarden_finding_info follow the thresholds and waivers that watch was given.
# An alert on a host's link has the label "host", for Alertmanager to route by.
groups:
  - name: ibwarden
    rules:
      - alert: IbwardenDown
        expr: up{job="ibwarden"} == 0 or absent(up{job="ibwarden"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Prometheus cannot scrape ibwarden watch, so no alert on the fabric can fire
      - alert: IbwardenStale
        expr: ibwarden_sweep_stale == 1
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} cannot sweep the fabric, so no alert on the fabric can fire; /healthz says why'
      # Each gap in the data restarts the "for" time of the other alerts, so gaps that keep coming
      # can hide a fault for ever, although none of them lasts long enough for the two alerts above.
      - alert: IbwardenUnsteady
        expr: changes(ibwarden_sweep_stale[1h]) > 2 or changes(up{job="ibwarden"}[1h]) > 2
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} had no fresh data several times within an hour, so other alerts may not fire; read its log'
      - alert: IbwardenIncomplete
        expr: ibwarden_report_complete == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} gets no answer from part of the fabric; its page names the nodes'
      - alert: IbwardenHistoryFailing
        expr: ibwarden_history_failing == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} cannot write its history; see whether the disk is full'

  - name: infiniband-managers
    rules:
      - alert: InfinibandNoMaster
        expr: ibwarden_findings{rule="sm.none"} > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No subnet manager is master, so no port can come up and no route can be repaired
      # Watch does not report sm.none while a node is silent, since the master could be behind it.
      - alert: InfinibandNoMasterFound
        expr: ibwarden_managers{state="master"} == 0 unless on (job, instance) ibwarden_findings{rule="sm.none"}
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No master subnet manager answers, and part of the fabric cannot be seen; run ibwarden sm status
      - alert: InfinibandSplitMasters
        expr: ibwarden_managers{state="master"} > 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: '{{ $value }} subnet managers are master at once; run ibwarden sm status'
      - alert: InfinibandNoStandby
        expr: ibwarden_findings{rule="sm.no-standby"} > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: No subnet manager would take over if the master stopped
      - alert: InfinibandFailover
        expr: increase(ibwarden_master_changes_total[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Another subnet manager has become master; read the log of the old master

  - name: infiniband-links
    rules:
      - alert: InfinibandSwitchLinkDown
        expr: ibwarden_link_up{kind="switch"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.node }} port {{ $labels.port }} to {{ $labels.peer }} port {{ $labels.peer_port }} is down'
      # The wait is long so that a host's reboot does not fire it.
      - alert: InfinibandHostLinkDown
        expr: >-
          (ibwarden_link_up{kind="host"} == 0)
            * on (job, instance, peer_guid) group_left (host)
            label_replace(ibwarden_adapter_info, "peer_guid", "$1", "guid", "(.*)")
          or ignoring (host) (ibwarden_link_up{kind="host"} == 0)
        for: 30m
        labels: {severity: info}
        annotations:
          summary: '{{ $labels.peer }} on {{ $labels.node }} port {{ $labels.port }} is down'
      - alert: InfinibandBadLink
        expr: >-
          ibwarden_finding_host_info{rule=~"link\\..*", rule!~"link.(congested|inactive)", severity!="info"}
          or ignoring (host)
          ibwarden_finding_info{rule=~"link\\..*", rule!~"link.(congested|inactive)", severity!="info"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.rule }} at {{ $labels.node }} port {{ $labels.port }} to {{ $labels.peer }} port {{ $labels.peer_port }}'
          description: 'ibwarden explain {{ $labels.rule }}'
      - alert: InfinibandQosDrift
        expr: ibwarden_qos_drift > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The fabric does not match the QoS policy; run ibwarden qos check
      - alert: InfinibandOtherFinding
        expr: >-
          sum without (severity) (ibwarden_finding_places{severity!="info",
            rule=~"link.(congested|inactive)|watch.failing"}
          or ibwarden_finding_places{severity!="info",
            rule!~"link\\..*|watch\\..*|scan.incomplete|sm.(none|split|no-standby)|qos.*-drift"})
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: 'ibwarden reports {{ $labels.rule }}; the page at {{ $labels.instance }} says where'
          description: 'ibwarden explain {{ $labels.rule }}'
