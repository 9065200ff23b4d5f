# For "promtool test rules". Each alert must fire for its cause, and not for a look-alike.
rule_files: [../../monitoring/alerts.yml]
evaluation_interval: 1m
tests:
  - name: watch itself
    interval: 1m
    input_series:
      - {series: 'up{job="ibwarden", instance="a"}', values: 1 0 0 1x7 0x30}
      - {series: 'ibwarden_sweep_stale{instance="a"}', values: 1 1 0x8 1x30}
      - {series: 'ibwarden_report_complete{instance="a"}', values: 0x5 1x4 0x30}
      - {series: 'ibwarden_history_failing{instance="a"}', values: 1 0x9 1x30}
    alert_rule_test:
      - {eval_time: 2m, alertname: IbwardenDown}
      - {eval_time: 1m, alertname: IbwardenStale}
      - {eval_time: 20m, alertname: IbwardenIncomplete}
      - {eval_time: 8m, alertname: IbwardenHistoryFailing}
      - eval_time: 30m
        alertname: IbwardenDown
        exp_alerts:
          - exp_labels: {severity: critical, job: ibwarden, instance: a}
            exp_annotations: &down
              summary: Prometheus cannot scrape ibwarden watch, so no alert on the fabric can fire
      - eval_time: 30m
        alertname: IbwardenStale
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: 'a cannot sweep the fabric, so no alert on the fabric can fire; /healthz says why'}
      - eval_time: 30m
        alertname: IbwardenIncomplete
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: a gets no answer from part of the fabric; its page names the nodes}
      - eval_time: 30m
        alertname: IbwardenHistoryFailing
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: a cannot write its history; see whether the disk is full}

  - name: short gaps that keep coming, and not one restart
    interval: 1m
    input_series:
      - {series: 'ibwarden_sweep_stale{job="ibwarden", instance="a"}', values: 0x9 1 0x9 1 0x20}
      - {series: 'up{job="ibwarden", instance="b"}', values: 1x9 0 1x9 0 1x20}
      - {series: 'up{job="ibwarden", instance="restarted"}', values: 1x9 0 1x30}
      - {series: 'ibwarden_sweep_stale{job="ibwarden", instance="restarted"}', values: 0x9 stale 1 0x30}
    alert_rule_test:
      - eval_time: 35m
        alertname: IbwardenUnsteady
        exp_alerts:
          - exp_labels: {severity: warning, job: ibwarden, instance: a}
            exp_annotations:
              summary: a had no fresh data several times within an hour, so other alerts may not fire; read its log
          - exp_labels: {severity: warning, job: ibwarden, instance: b}
            exp_annotations:
              summary: b had no fresh data several times within an hour, so other alerts may not fire; read its log

  - name: a silent node does not hide the lack of a master
    interval: 1m
    input_series:
      - {series: 'ibwarden_managers{instance="partial", state="master"}', values: 1 0x10}
      - {series: 'ibwarden_managers{instance="whole", state="master"}', values: 1 0x10}
      - {series: 'ibwarden_findings{instance="whole", rule="sm.none", severity="error"}', values: _ 1x10}
    alert_rule_test:
      - eval_time: 5m
        alertname: InfinibandNoMasterFound
        exp_alerts:
          - exp_labels: {severity: critical, instance: partial, state: master}
            exp_annotations:
              summary: No master subnet manager answers, and part of the fabric cannot be seen; run ibwarden sm status

  - name: a job of another name is no watch
    interval: 1m
    input_series: [{series: 'up{job="node"}', values: 1x10}]
    alert_rule_test:
      - eval_time: 10m
        alertname: IbwardenDown
        exp_alerts: [{exp_labels: {severity: critical, job: ibwarden}, exp_annotations: *down}]

  - name: a quick failover, a restart of watch, and then real trouble
    interval: 1m
    input_series:
      - {series: 'ibwarden_findings{rule="sm.none", severity="error"}', values: _ 1 stale _x47 1x10}
      - {series: 'ibwarden_findings{rule="sm.no-standby", severity="warning"}', values: _ _ 1x60}
      - {series: 'ibwarden_managers{state="master"}', values: 1 2 1x48 2x10}
      - {series: ibwarden_master_changes_total, values: 0 0 1x38 0x20}
    alert_rule_test:
      - {eval_time: 5m, alertname: InfinibandNoMaster}
      - {eval_time: 5m, alertname: InfinibandSplitMasters}
      - {eval_time: 20m, alertname: InfinibandNoStandby}
      - {eval_time: 45m, alertname: InfinibandFailover}
      - eval_time: 5m
        alertname: InfinibandFailover
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Another subnet manager has become master; read the log of the old master}
      - eval_time: 55m
        alertname: InfinibandNoMaster
        exp_alerts:
          - exp_labels: {severity: critical, rule: sm.none}
            exp_annotations:
              summary: No subnet manager is master, so no port can come up and no route can be repaired
      - eval_time: 55m
        alertname: InfinibandSplitMasters
        exp_alerts:
          - exp_labels: {severity: critical, state: master}
            exp_annotations: {summary: 2 subnet managers are master at once; run ibwarden sm status}
      - eval_time: 55m
        alertname: InfinibandNoStandby
        exp_alerts:
          - exp_labels: {severity: warning, rule: sm.no-standby}
            exp_annotations: {summary: No subnet manager would take over if the master stopped}

  - name: links and findings
    interval: 1m
    input_series:
      - {series: 'ibwarden_link_up{kind="switch", node="s1", port="1", peer="l1", peer_port="5"}', values: 1 0x40}
      - {series: 'ibwarden_link_up{kind="switch", node="s1", port="2", peer="l2", peer_port="5"}', values: 1x40}
      - {series: 'ibwarden_link_up{kind="host", node="l1", port="1", peer="rebooted"}', values: 1 0x10 1x30}
      - {series: 'ibwarden_link_up{kind="host", node="l1", port="2", peer="dead"}', values: 1 0x40}
      - series: 'ibwarden_finding_info{rule="link.errors", severity="warning", node="s1", port="2", peer="l2", peer_port="5"}'
        values: 1x40
      - {series: 'ibwarden_finding_info{rule="link.counters", severity="info", node="s1", port="3"}', values: 1x40}
      - {series: 'ibwarden_finding_info{rule="link.congested", severity="warning", node="s1", port="4"}', values: 1x40}
      - {series: 'ibwarden_finding_places{rule="link.errors", severity="warning"}', values: 1x40}
      - {series: 'ibwarden_finding_places{rule="link.congested", severity="warning"}', values: 1x40}
      - {series: 'ibwarden_finding_places{rule="qos.vlarb-drift", severity="error"}', values: 1x40}
      - {series: 'ibwarden_finding_places{rule="qos.disabled", severity="error"}', values: 0x40}
      - {series: 'ibwarden_finding_places{rule="sm.embedded", severity="info"}', values: 1x40}
      - {series: ibwarden_qos_drift, values: 1x5 0x4 1x30}
    alert_rule_test:
      - {eval_time: 10m, alertname: InfinibandHostLinkDown}
      - {eval_time: 20m, alertname: InfinibandQosDrift}
      - {eval_time: 20m, alertname: InfinibandOtherFinding}
      - eval_time: 5m
        alertname: InfinibandSwitchLinkDown
        exp_alerts:
          - exp_labels: {severity: warning, kind: switch, node: s1, port: "1", peer: l1, peer_port: "5"}
            exp_annotations: {summary: s1 port 1 to l1 port 5 is down}
      - eval_time: 35m
        alertname: InfinibandHostLinkDown
        exp_alerts:
          - exp_labels: {severity: info, kind: host, node: l1, port: "2", peer: dead}
            exp_annotations: {summary: dead on l1 port 2 is down}
      - eval_time: 35m
        alertname: InfinibandBadLink
        exp_alerts:
          - exp_labels: {severity: warning, rule: link.errors, node: s1, port: "2", peer: l2, peer_port: "5"}
            exp_annotations: {summary: link.errors at s1 port 2 to l2 port 5, description: ibwarden explain link.errors}
      - eval_time: 35m
        alertname: InfinibandQosDrift
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: The fabric does not match the QoS policy; run ibwarden qos check}
      - eval_time: 35m
        alertname: InfinibandOtherFinding
        exp_alerts:
          - exp_labels: {severity: warning, rule: link.congested}
            exp_annotations:
              summary: ibwarden reports link.congested; the page at  says where
              description: ibwarden explain link.congested
          - exp_labels: {severity: warning, rule: qos.disabled}
            exp_annotations:
              summary: ibwarden reports qos.disabled; the page at  says where
              description: ibwarden explain qos.disabled

  - name: an alert on a host's link names the host, once, and one without a name still fires
    interval: 1m
    input_series:
      - {series: 'ibwarden_link_up{instance="a", kind="host", node="l1", port="1", peer="gpu07 mlx5_3", peer_guid="0x7"}', values: 0x40}
      - {series: 'ibwarden_link_up{instance="a", kind="host", node="l1", port="2", peer="factory", peer_guid="0x8"}', values: 0x40}
      - {series: 'ibwarden_link_up{instance="a", kind="host", node="l1", port="3", peer="gpu09 mlx5_3", peer_guid="0x9"}', values: 1x40}
      - {series: 'ibwarden_adapter_info{instance="a", node="gpu07 mlx5_3", guid="0x7", host="gpu07"}', values: 1x40}
      - {series: 'ibwarden_adapter_info{instance="b", node="gpu07 mlx5_3", guid="0x7", host="gpu07"}', values: 1x40}
      - {series: 'ibwarden_adapter_info{instance="a", node="gpu09 mlx5_3", guid="0x9", host="gpu09"}', values: 1x40}
      - series: 'ibwarden_finding_info{rule="link.errors", severity="warning", node="l1", port="3", peer="gpu09 mlx5_3", peer_port="1"}'
        values: 1x40
      - series: 'ibwarden_finding_host_info{rule="link.errors", severity="warning", node="l1", port="3", peer="gpu09 mlx5_3", peer_port="1", host="gpu09"}'
        values: 1x40
    alert_rule_test:
      - eval_time: 35m
        alertname: InfinibandHostLinkDown
        exp_alerts:
          - exp_labels: {severity: info, instance: a, kind: host, node: l1, port: "1", peer: gpu07 mlx5_3, peer_guid: "0x7", host: gpu07}
            exp_annotations: {summary: gpu07 mlx5_3 on l1 port 1 is down}
          - exp_labels: {severity: info, instance: a, kind: host, node: l1, port: "2", peer: factory, peer_guid: "0x8"}
            exp_annotations: {summary: factory on l1 port 2 is down}
      - eval_time: 35m
        alertname: InfinibandBadLink
        exp_alerts:
          - exp_labels: {severity: warning, rule: link.errors, node: l1, port: "3", peer: gpu09 mlx5_3, peer_port: "1", host: gpu09}
            exp_annotations: {summary: link.errors at l1 port 3 to gpu09 mlx5_3 port 1, description: ibwarden explain link.errors}
