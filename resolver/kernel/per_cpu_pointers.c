/* What Linux 5.10, 6.1, 6.12 or 7.3 declares as `__percpu` pointers, outside drivers/gpu and sound. */
#include "kernel/per_cpu_pointers.h"

#include "kernel/rules.h"

/* A global has no struct, and is left out if its name is so short that others may have it. */
static const char members[] =
	".acpi_perf_data .action_fifos .arch_cpu_scale .arch_timer_evt .armada_370_xp_evt .ath12k_wmi_tb "
	".channel_table .cpu_cstate_entry .crash_notes .efi_sve_state .haltpoll_cpuidle_devices .hv_clock_event "
	".intel_idle_cpuidle_devices .ip_rt_acct .ipi_mux_pcpu .jcore_pit_percpu .mc_debug_data_ptr "
	".ovs_pcpu_storage .pcc_cpu_info .perf_trace_buf .savic_page .scx_dsp_ctx .scx_kick_cpus_pnt_seqs "
	".sirfsoc_clockevent .synic_pages .tick_work_cpu .trace_percpu_buffer .um_pci_msg_bufs .uprobe_cpu_buffer "
	".user_return_msrs .vcpu_stall_detectors .worker_data .xen_vcpu_info .xfrm_bpf_md_dst Qdisc.cpu_bstats "
	"Qdisc.cpu_qstats accounting_mem_entry.v alloc_tag.counters am65_cpsw_ndev_priv.stats amd_uncore.info "
	"amd_uncore_pmu.ctx arm_pmu.hw_events arm_spe_pmu.handle array_buffer.data asid_info.active "
	"asid_info.reserved ax88796c_device.stats basic_filter.pf batadv_priv.bat_counters bch2_time_stats.buffer "
	"bch_dev.io_done bch_dev.usage bch_fs.btree_trans_bufs bch_fs.counters bch_fs.online_reserved bch_fs.pcpu "
	"bch_fs.usage bio_set.cache blk_mq_ctxs.queue_ctx blk_stat_callback.cpu_stat blk_trace.msg_data "
	"blk_trace.sequence blkcg.lhead blkcg_gq.iostat_cpu block_device.bd_stats bonding.rr_tx_counter "
	"bpf_array.pptrs bpf_cgroup_storage.percpu_buf bpf_common_lru.local_list bpf_cpu_map_entry.bulkq "
	"bpf_htab.extra_elems bpf_htab.map_locked bpf_lru.percpu_lru bpf_map.elem_count bpf_mem_alloc.cache "
	"bpf_mem_alloc.caches bpf_prog.active bpf_prog.stats bpf_prog_aux.priv_stack_ptr bpf_prog_aux.stats "
	"btree_key_cache.nr_pending caif_device_entry.pcpu_refcnt call_function_data.csd call_function_data.pcpu "
	"cffrml.pcpu_refcnt cgroup.rstat_base_cpu cgroup.rstat_cpu cgroup_subsys.lhead "
	"cgroup_subsys_state.rstat_cpu cls_mall_head.pf codegen_context.priv_sp coresight_trace_id_map.cpu_map "
	"cpuacct.cpustat cpuacct.cpuusage crypt_queue.worker cryptd_queue.cpu_queue crypto_acomp_streams.streams "
	"ctlr_info.lockup_detected cxgbi_ppm.pool datapath.stats_percpu devlink_trap_group_item.stats "
	"devlink_trap_item.stats dm_stats.last dma_chan.local dpaa2_caam_priv.ppriv dpaa2_eth_priv.fd "
	"dpaa2_eth_priv.percpu_extras dpaa2_eth_priv.percpu_stats dpaa2_eth_priv.sgt_cache dpaa_bp.percpu_count "
	"dpaa_priv.percpu_priv dsa_slave_priv.stats64 dst_cache.cache etm_event_data.path "
	"ext4_sb_info.s_locality_groups fc_exch_mgr.pool fc_lport.stats fe_priv.txrx_stats ffa_drv_info.irq_pcpu "
	"fgraph_data.cpu_data fib6_nh.rt6i_pcpu fib_nh_common.nhc_pcpu_rth_output futex_mm_phash.ref "
	"gen_cookie.local gfs2_sbd.sd_lkstats gic_base.__iomem gic_base.percpu_base gic_chip_data.saved_ppi_active "
	"gic_chip_data.saved_ppi_conf gic_chip_data.saved_ppi_enable gro_cells.cells hd_struct.dkstats "
	"hfi1_affinity_node.comp_vect_affinity hfi1_devdata.int_counter hfi1_devdata.rcv_limit "
	"hfi1_devdata.send_schedule hfi1_devdata.tx_opstats hfi1_ipoib_dev_priv.netstats hl_dio.inflight_ios "
	"hprobe.srcu_scp hv_context.cpu_context ice_repr.stats imsic_global_config.local imsic_priv.lpriv "
	"io_clock.pcpu_buf ioc.pcpu_stat ioc_gq.pcpu_stat iolatency_grp.stats iommu_dma_cookie.fq "
	"iommu_dma_cookie.percpu_fq iova_domain.fq iova_rcache.cpu_rcaches ip_vs_stats.cpustats ipcomp_data.tfms "
	"ipcomp_tfms.tfms ipv6_devstat.ipv6 ipvl_dev.pcpu_stats irq_desc.kstat_irqs irq_matrix.maps "
	"irqaction.percpu_dev_id iwl_pcie_txqs.tso_hdr_page iwl_trans_txqs.tso_hdr_page ixgbe_fcoe.ddp_pool "
	"kioctx.cpu kmem_cache.cpu_cache kmem_cache.cpu_sheaves kmem_cache.cpu_slab kmem_cache.cpu_stats "
	"knav_queue.stats kvm_arch.vmcs kvm_s2_mmu.last_vcpu_ran kyber_queue_data.cpu_latency "
	"l2cache_pmu.pmu_cluster lb_port_priv.pcpu_stats lb_priv.pcpu_stats link_sta_info.pcpu_rx_stats "
	"lpfc_hba.cmf_stat lpfc_sli4_hba.c_stat lpfc_sli4_hba.eq_info lpfc_vmid.last_io_time macsec_dev.stats "
	"macsec_rx_sa.stats macsec_rx_sc.stats macsec_tx_sa.stats macsec_tx_sc.stats macvlan_dev.pcpu_stats "
	"mapped_device.pending_io mask_array.masks_usage_stats mask_cache.mask_cache mem_cgroup.events_percpu "
	"mem_cgroup.vmstats_local mem_cgroup.vmstats_percpu mem_cgroup_per_node.lruvec_stat_cpu "
	"mem_cgroup_per_node.lruvec_stat_local mem_cgroup_per_node.lruvec_stats_percpu "
	"memcg_vmstats_percpu.parent_pcpu mini_Qdisc.cpu_bstats mini_Qdisc.cpu_qstats mlxsw_sp_port.pcpu_stats "
	"mlxsw_sx_port.pcpu_stats mm_mm_cid.pcpu mm_struct.pcpu_cid module.percpu mount.mnt_pcp "
	"mpam_msc.error_dev_id mpls_dev.stats msr_info.msrs mvneta_port.ports mvneta_port.stats mvpp2_port.pcpu "
	"mvpp2_port.stats mvpp2_tx_queue.pcpu nd_region.lane neigh_table.stats net_bridge.mcast_stats "
	"net_bridge.stats net_bridge_port.mcast_stats net_bridge_vlan.stats net_device.core_stats net_device.dstats "
	"net_device.lstats net_device.pcpu_refcnt net_device.tstats net_device.xdp_bulkq "
	"net_device_context.vf_stats net_hotdata.skb_defer_nodes net_rate_estimator.cpu_bstats "
	"netfront_info.rx_stats netfront_info.tx_stats netns_core.prot_inuse netns_core.sock_inuse "
	"netns_ct.pcpu_lists netns_ct.stat netns_ft.stat netns_ipv4.icmp_sk netns_ipv6.icmp_sk "
	"netns_mib.icmp_statistics netns_mib.icmpv6_statistics netns_mib.ip_statistics netns_mib.ipv6_statistics "
	"netns_mib.mptcp_statistics netns_mib.net_statistics netns_mib.tcp_statistics netns_mib.tls_statistics "
	"netns_mib.udp_statistics netns_mib.udp_stats_in6 netns_mib.udplite_statistics netns_mib.udplite_stats_in6 "
	"netns_mib.xfrm_statistics netns_sctp.sctp_statistics netns_smc.smc_stats netns_xfrm.state_cache_input "
	"nfp_repr.stats nfs_server.io_stats nft_base_chain.stats nft_counter_percpu_priv.counter "
	"nft_pipapo_match.scratch nft_trans_chain.stats nh_grp_entry.stats nicvf.drv_stats optee_smc.optee_pcpu "
	"otx2_hw.lmt_info packet_ring_buffer.pending_refcnt page_pool.recycle_stats parallel_data.reorder_list "
	"parallel_data.squeue pcache_cache.data_heads pcpu_freelist.freelist percpu_counter.counters "
	"percpu_free_defer.ptr percpu_rw_semaphore.read_count perf_cgroup.info perf_ibs.pcpu "
	"pglist_data.per_cpu_nodestats pmu.cpu_pmu_context pmu.pmu_cpu_context pmu.pmu_disable_count "
	"ppp.xmit_recursion pqi_scsi_dev.raid_io_stats proto.orphan_count proto.per_cpu_fw_alloc psi_group.pcpu "
	"qib_devdata.int_counter qib_ibport.pmastats qmimux_priv.stats64 qtnf_vif.stats64 r5conf.percpu "
	"raw_sock.uniq rchan.buf rcu_pending.p rcu_tasks.rtpcpu rdists.rdist rds_ib_refill_cache.percpu "
	"request_queue.queue_ctx riscv_pmu.hw_events rmnet_priv.pcpu_stats rnbd_clt_session.cpu_queues "
	"rnbd_clt_session.cpu_rr rtrs_clt.pcpu_path rtrs_clt_path.mp_skip_entry rtrs_clt_sess.mp_skip_entry "
	"rtrs_clt_sess.pcpu_path rtrs_clt_stats.pcpu_stats rtrs_srv_stats.rdma_stats rvt_ibport.rc_acks "
	"rvt_ibport.rc_delayed_comp rvt_ibport.rc_qacks s_data.sd s_data.sds sbitmap.alloc_hint "
	"sbitmap_queue.alloc_hint sched_cache_group.pcpu_sched scx_dispatch_q.pcpu scx_sched.pcpu "
	"scx_sched.set_cmask_scratch sd_data.sd sd_data.sds sd_data.sg sd_data.sgc sdei_event.private_registered "
	"se_dev_entry.stats se_device.stats se_lun.lun_stats seg6_hmac_algo.shashs seg6_hmac_algo.tfms "
	"seg6_local_lwt.pcpu_counters send_context.buffers_allocated sge.port_stats shmem_sb_info.ino_batch "
	"six_lock.readers smp_hotplug_thread.store spi_controller.pcpu_statistics spi_device.pcpu_statistics "
	"srcu_struct.sda srcu_struct.srcu_ctrp sta_info.pcpu_rx_stats starlink_pmu.hw_events "
	"stmmac_extra_stats.pcpu_stats svc_version.vs_count swap_info_struct.cluster_next_cpu "
	"swap_info_struct.percpu_cluster synproxy_net.stats task_group.cfs_rq task_ipi_mask.trc_reader_scp "
	"tc_action.cpu_bstats tc_action.cpu_bstats_hw tc_action.cpu_qstats tc_u_knode.pcpu_success tc_u_knode.pf "
	"team.pcpu_stats throtl_data.latency_buckets tipc_aead.tfm_entry tipc_crypto.stats "
	"trace_array.last_func_repeats trace_event_call.perf_events trace_kprobe.nhit trace_uprobe.nhits "
	"trace_user_buf_info.tbuf trbe_drvdata.cpudata trbe_drvdata.handle trie.stats tun_struct.pcpu_stats "
	"usbnet.stats64 vlan_dev_priv.vlan_pcpu_stats vport.upcall_stats vxlan_vni_node.stats "
	"workqueue_struct.cpu_pwq workqueue_struct.cpu_pwqs xfs_cil.xc_pcp xfs_mount.m_inodegc xstats.xs_stats "
	"xt_percpu_counter_alloc_state.mem z3fold_pool.unbuddied zcomp.stream zone.pageset zone.per_cpu_pageset "
	"zone.per_cpu_zonestats zswap_pool.acomp_ctx zswap_pool.tfm ";

/* The parameters and locals of functions; without a name, their results. */
static const char variables[] =
	"___gnet_stats_copy_basic:cpu __alloc:pptr __alloc_percpu: __alloc_percpu_gfp: __alloc_reserved_percpu: "
	"__bpf_array_map_seq_show:pptr __bpf_hash_map_seq_show:pptr __bpf_prog_test_run_raw_tp:scp "
	"__bpf_trace_run:scp __count_numa_event:pzstats __count_numa_events:pzstats __dec_node_state:p "
	"__dec_node_state:pcp __dec_zone_state:p __dec_zone_state:pcp __devm_alloc_percpu: __devm_alloc_percpu:pcpu "
	"__folio_batch_add_and_move:fbatch __free_percpu_irq:dev_id __gnet_stats_copy_basic:cpu "
	"__gnet_stats_copy_basic_cpu:cpu __gnet_stats_copy_queue:cpu __gnet_stats_copy_queue_cpu:q "
	"__htab_map_lookup_and_delete_batch:pptr __htab_map_lookup_and_delete_elem:pptr __inc_node_state:p "
	"__inc_node_state:pcp __inc_numa_state:p __inc_numa_state:pcp __inc_zone_state:p __inc_zone_state:pcp "
	"__is_kernel_percpu_address:base __mod_node_page_state:p __mod_node_page_state:pcp __mod_zone_page_state:p "
	"__mod_zone_page_state:pcp __percpu_counter_init_many:counters __percpu_ref_exit:percpu_count "
	"__percpu_ref_switch_to_percpu:percpu_count __request_percpu_irq:dev_id __rwmsr_on_cpus:msrs "
	"__snmp6_fill_stats64:mib __srcu_ctr_to_ptr: __srcu_ptr_to_ctr:scpp __srcu_read_lock:scp "
	"__srcu_read_lock_fast: __srcu_read_lock_fast:scp __srcu_read_lock_fast_updown: "
	"__srcu_read_lock_fast_updown:scp __srcu_read_lock_nmisafe:scpp __srcu_read_unlock_fast:scp "
	"__srcu_read_unlock_fast_updown:scp __tasklet_schedule_common:headp _crypto_acomp_lock_stream_bh:streams "
	"_free_sdei_scs:ptr _free_sdei_stack:ptr _init_sdei_scs:ptr _init_sdei_stack:ptr acc_u64s_percpu:src "
	"acomp_stream_workfn:streams acpi_processor_preregister_performance:performance alloc_and_link_pwqs:pools "
	"alloc_extra_elems:l_new alloc_extra_elems:pptr alloc_fair_sched_group:state alloc_htab_elem:pptr "
	"alloc_kmem_cache_cpus: alloc_kmem_cache_cpus:cpu_cache alloc_percpu_trace_buffer:buffers "
	"am65_cpsw_pcpu_stats_free:stats amd_uncore_find_online_sibling:uncores "
	"arm_pmu_acpi_associate_pmu_cpu:hw_events arm_pmu_acpi_cpu_starting:hw_events armpmu_free_irq:armpmu "
	"armpmu_free_irqs:hw_events armpmu_free_percpu_pmuirq:devid armpmu_free_percpu_pmunmi:devid "
	"armpmu_free_pmuirq:devid armpmu_free_pmunmi:devid armpmu_get_cpu_irq:hw_events "
	"armpmu_request_irq:pcpu_armpmu armpmu_request_irqs:hw_events array_map_free:pptr bch2_acc_percpu_u64s:p "
	"bch2_accounting_read:d bpf_array_alloc_percpu:ptr bpf_for_each_hash_elem:pptr "
	"bpf_get_skb_set_tunnel_proto:tmp bpf_int_jit_compile:priv_stack_ptr bpf_jit_free:priv_stack_ptr "
	"bpf_local_storage_map_free:busy_counter bpf_map_alloc_percpu: bpf_map_alloc_percpu:ptr "
	"bpf_mem_alloc_init:pc bpf_mem_alloc_init:pcc bpf_mem_alloc_percpu_init:pcc bpf_percpu_array_copy:pptr "
	"bpf_percpu_array_update:pptr bpf_percpu_hash_copy:pptr bpf_skb_set_xfrm_info:tmp br_mcast_stats_add:stats "
	"br_multicast_count:stats br_multicast_err_count:stats br_multicast_get_stats:stats "
	"build_prologue:priv_stack_ptr check_and_cancel_fields:pptr check_and_free_fields:pptr counter_val:stats "
	"cpum_cf_free_root:p create_percpu_irqaction:dev_id crypto_acomp_alloc_streams:streams "
	"crypto_acomp_free_streams:streams cxgbi_ppm_init:pool decode_tail:qnodes dev_core_stats: dev_core_stats:p "
	"dev_fetch_dstats:dstats dev_fetch_sw_netstats:netstats dev_get_stats:p "
	"devlink_trap_group_stats_put:trap_stats devlink_trap_stats_put:trap_stats "
	"devlink_trap_stats_read:trap_stats devlink_trap_stats_update:trap_stats devm_free_percpu:pdata "
	"devm_percpu_release:p do_jit:priv_frame_ptr do_jit:priv_stack_ptr do_tune_cpucache:cpu_cache "
	"do_tune_cpucache:prev emit_percpu_ptr:ptr emit_priv_frame_ptr:priv_frame_ptr ffa_init_pcpu_irq:irq_pcpu "
	"fib_table_lookup:stats find_pmu_context: free_percpu:ptr free_percpu_irq:dev_id free_percpu_nmi:dev_id "
	"futex_hash_allocate:ref gen_new_estimator:cpu_bstats gen_replace_estimator:cpu_bstats "
	"get_all_cpu_total:cntr get_cpu_cfhw:p get_percpu_pool:pools gnet_stats_add_basic:cpu "
	"gnet_stats_add_basic_cpu:cpu gnet_stats_add_queue:cpu gnet_stats_add_queue_cpu:q gnet_stats_copy_basic:cpu "
	"gnet_stats_copy_basic_hw:cpu gnet_stats_copy_queue:cpu_q gnet_stats_read_basic:cpu "
	"hprobe_init_leased:srcu_scp htab_elem_get_ptr: htab_elem_set_ptr:pptr htab_free_elems:pptr "
	"htab_free_prealloced_fields:pptr htab_pcpu_mem_dtor:pptr htab_percpu_map_seq_show_elem:pptr "
	"init_iova_flush_queue:queue init_pcpu_irq:optee_pcpu iommu_dma_free_fq_percpu:percpu_fq "
	"iommu_dma_init_fq:queue iommu_dma_init_fq_percpu:queue ip_vs_read_cpu_stats:stats "
	"ip_vs_stats_percpu_show:cpustats ipcomp_alloc_scratches: ipcomp_alloc_scratches:scratches "
	"ipcomp_alloc_tfms: ipcomp_alloc_tfms:tfms ipcomp_free_scratches:scratches ipcomp_free_tfms:tfms "
	"ipi_send_msg_one:ipi_data_ptr irq_proc_emit_counts:cnts irq_timings_alloc:s irq_timings_free:s "
	"irq_timings_next_event:s irq_timings_test_irqs:s kmemleak_alloc_percpu:ptr kmemleak_free_percpu:ptr "
	"kmemleak_ignore_percpu:ptr kvm_get_running_vcpus: mc_debug_enable:mcdb mem_cgroup_alloc:pstatc_pcpu "
	"memcg_rstat_updated:statc_pcpu metadata_dst_alloc_percpu: metadata_dst_alloc_percpu:md_dst "
	"metadata_dst_free_percpu:md_dst mm_cid_get:pcpu_cid mm_cid_pcpu_unset:pcpu_cid mm_cid_put_lazy:pcpu_cid "
	"mm_init_sched:_pcpu_sched mod_node_state:p mod_node_state:pcp mod_percpu: mod_zone_state:p "
	"mod_zone_state:pcp mptcp_mib_alloc:mib msrs_alloc: msrs_alloc:msrs msrs_free:msrs "
	"nat_keepalive_sk_fini:socks nat_keepalive_sk_init:socks netdev_core_stats_alloc: netdev_core_stats_alloc:p "
	"netdev_core_stats_inc:field netdev_core_stats_inc:p netdev_do_alloc_pcpu_stats:v nf_tables_addchain:stats "
	"nf_tables_fill_chain_info:stats nf_tables_updchain:stats nfs_alloc_iostats: nfs_free_iostats:stats "
	"nfsd_nl_server_stats_proc:counts nft_counter_clone:cpu_stats nft_counter_do_init:cpu_stats "
	"nft_dump_stats:stats nft_stats_alloc: nft_stats_alloc:newstats nft_update_chain_stats:pstats "
	"parse_nla_counters:pcounters pcpu_alloc: pcpu_alloc:ptr pcpu_alloc_noprof: pcpu_alloc_noprof:ptr "
	"pcpu_copy_value:pptr pcpu_init_value:pptr per_cpu_affinity_get:comp_vect_affinity "
	"per_cpu_affinity_put_max:comp_vect_affinity per_cpu_ptr_to_phys:base percpu_array_map_seq_show_elem:pptr "
	"percpu_count_ptr: percpu_memset:p percpu_ref_get_many:percpu_count percpu_ref_is_zero:percpu_count "
	"percpu_ref_put_many:percpu_count percpu_ref_resurrect:percpu_count "
	"percpu_ref_switch_to_atomic_rcu:percpu_count percpu_ref_tryget_live:percpu_count "
	"percpu_ref_tryget_live_rcu:percpu_count percpu_ref_tryget_many:percpu_count percpu_u64_get:src "
	"percpu_u64_set:dst perf_ibs_pmu_init:pcpu perf_trace_add:pcpu_list perf_trace_event_reg:buf "
	"perf_trace_event_reg:list pmu_irq_matches:hw_events pmu_parse_irqs:hw_events pmu_parse_percpu_irq:hw_events "
	"pmu_sbi_setup_irqs:hw_events ppm_alloc_cpu_pool: ppm_alloc_cpu_pool:pools "
	"prandom_seed_full_state:pcpu_state prealloc_init:pptr prepare_uretprobe:srcu_scp "
	"priv_stack_check_guard:priv_stack_ptr priv_stack_init_guard:priv_stack_ptr qstats_cpu_drop_inc:qstats "
	"qstats_cpu_overlimit_inc:qstats rcu_read_lock_tasks_trace: rcu_read_lock_tasks_trace:ret "
	"rcu_read_unlock_tasks_trace:scp rcu_read_unlock_trace:scp rdmsr_on_cpus:msrs read_write_cpu:cntr "
	"refresh_cpu_vm_stats:p refresh_cpu_vm_stats:pcp refresh_cpu_vm_stats:pzstats register_wide_hw_breakpoint: "
	"register_wide_hw_breakpoint:bp register_wide_hw_breakpoint:cpu_events request_percpu_irq:percpu_dev_id "
	"request_percpu_irq_affinity:dev_id request_percpu_nmi:dev_id resize:stats rnbd_init_cpu_qlists:cpu_queues "
	"rt_fibinfo_free_cpus:rtp schedule_on_each_cpu:works sdei_event_create:regs seq_hlist_next_percpu:head "
	"seq_hlist_start_percpu:head snmp6_seq_show_item:pcpumib snmp6_seq_show_item64:mib snmp_fold_field:mib "
	"snmp_fold_field64:mib snmp_get_cpu_field:mib snmp_get_cpu_field64:mib spi_alloc_pcpu_stats: "
	"spi_alloc_pcpu_stats:pcpu_stats spi_emit_pcpu_stats:stat spi_mem_add_op_stats:pcpu_stats "
	"spi_statistics_add_transfer_stats:pcpu_stats spi_transfer_one_message:statm spi_transfer_one_message:stats "
	"spi_transfer_wait:statm spi_transfer_wait:stats squashfs_decompressor_create:percpu srcu_down_read_fast: "
	"srcu_fast_ref_scale_delay_section:scp srcu_fast_ref_scale_read_section:scp "
	"srcu_fast_updown_ref_scale_delay_section:scp srcu_fast_updown_ref_scale_read_section:scp "
	"srcu_read_lock_fast: srcu_read_lock_fast:retval srcu_read_lock_fast_notrace: "
	"srcu_read_lock_fast_notrace:retval srcu_read_lock_fast_updown: srcu_read_lock_fast_updown:retval "
	"srcu_read_unlock_fast:scp srcu_read_unlock_fast_notrace:scp srcu_read_unlock_fast_updown:scp "
	"srcu_torture_down_read:scp srcu_torture_read_lock:scp srcu_up_read_fast:scp symbol_lookup:ptr "
	"tbl_mask_cache_alloc:cache tc_fill_qdisc:cpu_bstats tc_fill_qdisc:cpu_qstats this_cpu_inc_rm:addr "
	"tipc_aead_decrypt_done:stats tipc_crypto_rcv:stats tipc_crypto_xmit:stats trie_show_usage:stats "
	"udpv6_recvmsg:mib uncore_dead:uncores uncore_down_prepare:uncores uncore_online:uncores "
	"unregister_wide_hw_breakpoint:cpu_events vmbus_alloc_synic_and_connect:works vmbus_bus_init:works "
	"wg_packet_percpu_multicore_worker_alloc: wg_packet_percpu_multicore_worker_alloc:worker wrmsr_on_cpus:msrs "
	"x86_this_cpu_constant_test_bit:addr x86_this_cpu_variable_test_bit:addr xfs_stats_clearall:stats "
	"xfs_stats_format:stats ";

/* These were plain pointers in this release. */
static const struct {
	const char *words;
	unsigned release;
} latecomers[] = {
	{ "spi_transfer_one_message:statm spi_transfer_one_message:stats spi_transfer_wait:statm "
	  "spi_transfer_wait:stats",
	  XR_RELEASE(5, 10) },
	{ "svc_version.vs_count", XR_RELEASE(6, 1) },
	{ "task_group.cfs_rq", XR_RELEASE(6, 12) },
};

static bool is_listed(const struct xr_target *target, const char *list, const char *owner, char link, const char *name)
{
	XR_SCRATCH(scratch);
	const char *word = xr_format(scratch, "%s%c%s", owner, link, name);

	if (xr_target_is_user(target) || !xr_is_word_of(word, list))
		return false;
	for (size_t i = 0; i < XR_COUNT(latecomers); i++)
		if (xr_is_word_of(word, latecomers[i].words))
			return !xr_version_of(target) || xr_version_of(target) > latecomers[i].release;
	return true;
}

bool xr_are_per_cpu_pointers_listed(const struct xr_target *target, const struct xr_object *object)
{
	const unsigned series = xr_version_of(target);

	if (object->kind == XR_OBJECT_MODULE && !(object->elf && xr_elf_modinfo(object->elf, "intree")))
		return false;
	return series == XR_RELEASE(5, 10) || series == XR_RELEASE(6, 1) || series == XR_RELEASE(6, 12) ||
	       series == XR_RELEASE(7, 3);
}

bool xr_is_per_cpu_member(const struct xr_target *target, const char *structure, const char *member)
{
	return is_listed(target, members, structure, '.', member);
}

bool xr_is_per_cpu_variable(const struct xr_target *target, const char *function, const char *variable)
{
	return function && is_listed(target, variables, function, ':', variable);
}
