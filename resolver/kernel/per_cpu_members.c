/*
 * The members and globals that Linux 5.10, 6.1, 6.12 or 7.3 declares as `__percpu` pointers, outside drivers/gpu and
 * sound. A global has no struct, and is left out if its name is so short that others may have it.
 */
#include "kernel/per_cpu_members.h"

#include "kernel/rules.h"

static const char members[] =
	" "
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

/* These were plain pointers in this release. */
static const struct {
	const char *member;
	unsigned release;
} latecomers[] = {
	{ " msr_info.msrs ", XR_RELEASE(6, 1) },
	{ " svc_version.vs_count ", XR_RELEASE(6, 1) },
	{ " task_group.cfs_rq ", XR_RELEASE(6, 12) },
};

bool xr_is_per_cpu_member(const struct xr_target *target, const char *structure, const char *member)
{
	XR_SCRATCH(scratch);
	const char *word = xr_format(scratch, " %s.%s ", structure, member);

	if (xr_target_is_user(target) || !strstr(members, word))
		return false;
	for (size_t i = 0; i < XR_COUNT(latecomers); i++)
		if (xr_equal(word, latecomers[i].member))
			return !xr_version_of(target) || xr_version_of(target) > latecomers[i].release;
	return true;
}
