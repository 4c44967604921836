# docs/guides/monitoring.md says what to do about each alert.
# Every planner reports the same gauges from the database, so rules take their max, never their sum.
# `namespace` is the scrape's label, where Gleaner runs: it keeps installations apart, and may be absent.
groups:
  - name: gleaner
    rules:
      - alert: GleanerServiceGone
        expr: >-
          max by (namespace, component) (max_over_time(gleaner_build_info[6h]))
          unless max by (namespace, component) (gleaner_build_info)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No replica of Gleaner's {{ $labels.component }} answers scrapes.
          runbook: docs/guides/monitoring.md#gleanerservicegone

      - alert: GleanerNotReady
        expr: gleaner_ready == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Gleaner's {{ $labels.component }} at {{ $labels.instance }} is not ready.
          runbook: docs/guides/monitoring.md#gleanernotready

      - alert: GleanerEventLoopSlow
        expr: gleaner_event_loop_delay_seconds > 5
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Gleaner at {{ $labels.instance }} stalls for seconds at a time.
          runbook: docs/guides/monitoring.md#gleanereventloopslow

      - alert: GleanerDatabaseAway
        expr: max by (namespace) (gleaner_database_up) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No planner can read the database, so nothing is collected.
          runbook: docs/guides/monitoring.md#gleanerdatabaseaway

      - alert: GleanerDiskFull
        expr: max by (namespace) (gleaner_disk_full) == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: The disk of Gleaner's database is full.
          runbook: docs/guides/monitoring.md#gleanerdiskfull

      - alert: GleanerDiskLow
        expr: min by (namespace) (gleaner_disk_free_bytes / gleaner_disk_size_bytes) < 0.15
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Less than 15% of the disk of Gleaner's data folder is free.
          runbook: docs/guides/monitoring.md#gleanerdisklow

      - alert: GleanerDatabaseNearLimit
        expr: max by (namespace) (gleaner_database_used_bytes / gleaner_database_limit_bytes) > 0.75
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Gleaner's embedded database is near the size at which history is pruned early.
          runbook: docs/guides/monitoring.md#gleanerdatabasenearlimit

      - alert: GleanerPausedItself
        expr: max by (namespace) (gleaner_paused{by="gleaner"}) == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: Gleaner paused all deletions, because its database lacks what it once had.
          runbook: docs/guides/monitoring.md#gleanerpauseditself

      - alert: GleanerPutBackFailed
        expr: max by (namespace, cluster) (gleaner_failed_put_backs) > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: An object in {{ $labels.cluster }} was deleted as its owner returned, and must be restored by hand.
          runbook: docs/guides/monitoring.md#gleanerputbackfailed

      - alert: GleanerLeftPaused
        expr: max by (namespace, cluster, policy) (gleaner_paused{by="person"}) == 1
        for: 1d
        labels:
          severity: info
        annotations:
          summary: A person's pause has held deletions for a day.
          runbook: docs/guides/monitoring.md#gleanerleftpaused

      - alert: GleanerWindowUnreadable
        expr: max by (namespace, window) (gleaner_window_unreadable) == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A deletion window ({{ $labels.window }}) cannot be read, so all deletions are held.
          runbook: docs/guides/monitoring.md#gleanerwindowunreadable

      - alert: GleanerClusterReplaced
        expr: max by (namespace, cluster) (gleaner_cluster_replaced) == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Another cluster answers under the name {{ $labels.cluster }}.
          runbook: docs/guides/monitoring.md#gleanerclusterreplaced

      - alert: GleanerClusterBlind
        expr: >-
          max by (namespace, cluster) (gleaner_cluster_blind) == 1
          unless max by (namespace, cluster) (gleaner_cluster_replaced) == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Gleaner cannot see the cluster {{ $labels.cluster }}.
          runbook: docs/guides/monitoring.md#gleanerclusterblind

      - alert: GleanerStreamsBlind
        expr: >-
          max by (namespace, cluster) (gleaner_blind_streams) > 0
          unless max by (namespace, cluster) (gleaner_cluster_blind) == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Gleaner cannot see some kinds in {{ $labels.cluster }}.
          runbook: docs/guides/monitoring.md#gleanerstreamsblind

      - alert: GleanerApprovalWaiting
        expr: max by (namespace, cluster, policy) (gleaner_oldest_plan_age_seconds{state="NeedsApproval"}) > 86400
        for: 5m
        labels:
          severity: info
        annotations:
          summary: A plan of {{ $labels.policy }} in {{ $labels.cluster }} is a day old and needs approval.
          runbook: docs/guides/monitoring.md#gleanerapprovalwaiting

      - alert: GleanerPlanStalled
        expr: max by (namespace, cluster, policy) (gleaner_oldest_plan_age_seconds{state="Running"}) > 1800
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A plan of {{ $labels.policy }} in {{ $labels.cluster }} started over half an hour ago and has not finished.
          runbook: docs/guides/monitoring.md#gleanerplanstalled

      - alert: GleanerExecutionFailing
        expr: sum by (namespace, cluster, action) (increase(gleaner_executor_records_total{outcome="Failed"}[30m])) > 0
        for: 5m
        labels:
          severity: info
        annotations:
          summary: A {{ $labels.action }} failed in {{ $labels.cluster }}.
          runbook: docs/guides/monitoring.md#gleanerexecutionfailing

      - alert: GleanerObjectsStuck
        expr: max by (namespace, cluster, policy) (gleaner_stuck_objects) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Finalizers hold objects that {{ $labels.policy }} deleted in {{ $labels.cluster }}.
          runbook: docs/guides/monitoring.md#gleanerobjectsstuck

      - alert: GleanerIntakeBehind
        expr: max by (namespace) (gleaner_lag_messages) > 1000
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The planner is behind Kafka.
          runbook: docs/guides/monitoring.md#gleanerintakebehind

      - alert: GleanerIntakeStuck
        expr: max by (namespace) (gleaner_planner_batch_waiting_seconds) > 300
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The planner cannot store a batch of messages.
          runbook: docs/guides/monitoring.md#gleanerintakestuck

      - alert: GleanerJudgingBehind
        expr: max by (namespace, cluster) (gleaner_lag_objects) > 10000
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Objects in {{ $labels.cluster }} wait to be judged.
          runbook: docs/guides/monitoring.md#gleanerjudgingbehind

      - alert: GleanerUnreadableMessages
        expr: >-
          max by (namespace) (gleaner_unreadable_messages)
          > min by (namespace) (min_over_time(gleaner_unreadable_messages[1h]))
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: The planner set aside messages that it cannot read.
          runbook: docs/guides/monitoring.md#gleanerunreadablemessages

      - alert: GleanerNotificationsLost
        expr: sum by (namespace, channel) (increase(gleaner_notifications_total{outcome="dropped"}[1h])) > 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: Gleaner gave up on notifications by {{ $labels.channel }}.
          runbook: docs/guides/monitoring.md#gleanernotificationslost

      - alert: GleanerNotificationsFailing
        expr: >-
          sum by (namespace, channel) (increase(gleaner_notifications_total{outcome="failed"}[15m])) > 0
          unless sum by (namespace, channel) (increase(gleaner_notifications_total{outcome="sent"}[15m])) > 0
        for: 20m
        labels:
          severity: warning
        annotations:
          summary: No notification by {{ $labels.channel }} gets through.
          runbook: docs/guides/monitoring.md#gleanernotificationsfailing
