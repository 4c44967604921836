// Each case gives series with a sample a minute, in promtool's notation, and at some minutes all the alerts that fire.
const edge = { cluster: 'edge' };
const teams = { cluster: 'edge', policy: 'teams' };
const TEAMS = 'cluster="edge",policy="teams"';

/** A gauge from the database, as two planners report it. */
const planners = (name, labels, values, second = values) => ({
  [`gleaner_${name}{${labels && `${labels},`}instance="a"}`]: values,
  [`gleaner_${name}{${labels && `${labels},`}instance="b"}`]: second,
});

export const CASES = {
  'the last executor goes, but a planner is only replaced': {
    series: {
      'gleaner_build_info{component="executor",instance="a"}': '1+0x10 stale',
      'gleaner_build_info{component="planner",instance="b"}': '1+0x10 stale',
      'gleaner_build_info{component="planner",instance="c"}': '_x13 1+0x30',
    },
    firing: { 14: {}, 20: { GleanerServiceGone: { component: 'executor' } } },
  },
  'one service starts slowly, and another never': {
    series: {
      'gleaner_ready{component="watcher",instance="a"}': '0+0x10 1+0x20',
      'gleaner_ready{component="planner",instance="b"}': '0+0x30',
    },
    firing: { 10: {}, 20: { GleanerNotReady: { component: 'planner', instance: 'b' } } },
  },
  'one process stalls once, and another all the time': {
    series: {
      'gleaner_event_loop_delay_seconds{instance="a"}': '9 0.01+0x30',
      'gleaner_event_loop_delay_seconds{instance="b"}': '9+0x30',
    },
    firing: { 10: {}, 20: { GleanerEventLoopSlow: { instance: 'b' } } },
  },
  'one planner loses the database, and then both': {
    series: planners('database_up', '', '0+0x30', '1+0x10 0+0x20'),
    firing: { 10: {}, 13: {}, 20: { GleanerDatabaseAway: {} } },
  },
  'a healthy installation does not hide another': {
    series: { 'gleaner_database_up{namespace="a"}': '1+0x10', 'gleaner_database_up{namespace="b"}': '0+0x10' },
    firing: { 10: { GleanerDatabaseAway: { namespace: 'b' } } },
  },
  'a disk runs low, fills up, and is enlarged': {
    series: {
      gleaner_disk_size_bytes: '100+0x40 200+0x10',
      gleaner_disk_free_bytes: '50+0x10 10+0x19 0+0x9 100+0x10',
      gleaner_disk_full: '0+0x30 1+0x9 0+0x10',
    },
    firing: { 20: {}, 30: { GleanerDiskLow: {} }, 35: { GleanerDiskLow: {}, GleanerDiskFull: {} }, 45: {} },
  },
  'the embedded database nears its limit, and its volume is enlarged': {
    series: { gleaner_database_used_bytes: '50+0x9 65+0x30', gleaner_database_limit_bytes: '80+0x30 160+0x9' },
    firing: { 20: {}, 30: { GleanerDatabaseNearLimit: {} }, 35: {} },
  },
  'Gleaner pauses itself, and is resumed': {
    series: planners('paused', 'by="gleaner"', '1+0x10 stale'),
    firing: { 5: { GleanerPausedItself: {} }, 12: {} },
  },
  'an object cannot be put back, until a person restores it': {
    series: planners('failed_put_backs', 'cluster="edge"', '1+0x10 stale'),
    firing: { 5: { GleanerPutBackFailed: edge }, 12: {} },
  },
  'a person forgets a pause': {
    series: planners('paused', 'by="person",cluster="edge"', '1+0x1450'),
    every: '5m',
    firing: { 1400: {}, 1445: { GleanerLeftPaused: edge } },
  },
  'a window cannot be read, until it is mended': {
    series: planners('window_unreadable', 'window="freeze",source="file"', '1+0x20 0+0x5'),
    firing: { 5: {}, 15: { GleanerWindowUnreadable: { window: 'freeze' } }, 23: {} },
  },
  'a replaced cluster raises one alert, not three': {
    series: {
      ...planners('cluster_replaced', 'cluster="edge"', '0+0x20 1+0x30'),
      ...planners('cluster_blind', 'cluster="edge"', '0+0x20 1+0x30'),
      ...planners('blind_streams', 'cluster="edge"', '0+0x20 7+0x30'),
    },
    firing: { 20: {}, 50: { GleanerClusterReplaced: edge } },
  },
  'a cluster is blind, and then only one of its kinds': {
    series: {
      ...planners('cluster_replaced', 'cluster="edge"', '0+0x50'),
      ...planners('cluster_blind', 'cluster="edge"', '1+0x20 0+0x30'),
      ...planners('blind_streams', 'cluster="edge"', '7+0x20 1+0x30'),
    },
    firing: { 5: {}, 20: { GleanerClusterBlind: edge }, 25: {}, 40: { GleanerStreamsBlind: edge } },
  },
  'a plan needs approval for a day': {
    series: planners('oldest_plan_age_seconds', `${TEAMS},state="NeedsApproval"`, '85000+60x40'),
    firing: { 20: {}, 35: { GleanerApprovalWaiting: teams } },
  },
  'a plan does not finish': {
    series: planners('oldest_plan_age_seconds', `${TEAMS},state="Running"`, '0+60x60'),
    firing: { 35: {}, 45: { GleanerPlanStalled: teams } },
  },
  'one deletion fails among many that are done or refused': {
    series: {
      'gleaner_executor_records_total{cluster="edge",action="Delete",outcome="Deleted"}': '0+9x60',
      'gleaner_executor_records_total{cluster="edge",action="Delete",outcome="Refused"}': '0+1x60',
      'gleaner_executor_records_total{cluster="edge",action="Delete",outcome="Failed"}': '0+0x10 1+0x50',
    },
    firing: { 10: {}, 20: { GleanerExecutionFailing: { ...edge, action: 'Delete' } }, 50: {} },
  },
  'a finalizer holds an object': {
    series: planners('stuck_objects', TEAMS, '1+0x40 stale'),
    firing: { 20: {}, 35: { GleanerObjectsStuck: teams }, 42: {} },
  },
  'the lag in Kafka is not counted twice': {
    series: planners('lag_messages', '', '900+0x20 5000+0x20'),
    firing: { 20: {}, 25: {}, 40: { GleanerIntakeBehind: {} } },
  },
  'a batch cannot be stored': {
    series: planners('planner_batch_waiting_seconds', '', '0+0x10 60+60x20 0+0x20'),
    firing: { 10: {}, 18: {}, 25: { GleanerIntakeStuck: {} }, 35: {} },
  },
  'the queue of judgements is not counted twice': {
    series: planners('lag_objects', 'cluster="edge"', '9000+0x40 50000+0x40'),
    firing: { 40: {}, 50: {}, 80: { GleanerJudgingBehind: edge } },
  },
  'only new unreadable messages count, even across a restart': {
    series: planners('unreadable_messages', '', '3+0x10 stale', '_x12 4+0x80'),
    firing: { 10: {}, 15: { GleanerUnreadableMessages: {} }, 80: {} },
  },
  'notifications fail now and then, then always, and one is given up': {
    series: {
      'gleaner_notifications_total{channel="webhook",outcome="sent"}': '0+1x30 30+0x60',
      'gleaner_notifications_total{channel="webhook",outcome="failed"}': '0+1x90',
      'gleaner_notifications_total{channel="webhook",outcome="dropped"}': '0+0x75 1+0x15',
    },
    firing: {
      30: {},
      70: { GleanerNotificationsFailing: { channel: 'webhook' } },
      80: { GleanerNotificationsFailing: { channel: 'webhook' }, GleanerNotificationsLost: { channel: 'webhook' } },
    },
  },
};
