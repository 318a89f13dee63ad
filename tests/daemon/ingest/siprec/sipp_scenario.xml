<?xml version="1.0" encoding="ISO-8859-1" ?>
<!-- One recording session. The test is told the RTP ports over SIPp's 3PCC link, and says there when to hang up. -->
<scenario name="SIPREC">
  <send retrans="500"><![CDATA[
    INVITE sip:srs@[remote_ip]:[remote_port] SIP/2.0
    Via: SIP/2.0/[transport] [local_ip]:[local_port];branch=[branch]
    From: <sip:src@[local_ip]>;tag=[pid]
    To: <sip:srs@[remote_ip]>
    Call-ID: [call_id]
    CSeq: 1 INVITE
    Contact: <sip:src@[local_ip]:[local_port];transport=[transport]>;+sip.src
    Max-Forwards: 70
    Require: siprec
    Content-Type: multipart/mixed;boundary=part
    Content-Length: [len]

    $body
  ]]></send>
  <recv response="100" optional="true"/>
  <recv response="200">
    <action>
      <ereg regexp="m=audio ([0-9]+).*m=audio ([0-9]+)" search_in="body" check_it="true" assign_to="both,first,second"/>
      <ereg regexp="[+]sip.srs" search_in="hdr" header="Contact:" check_it="true" assign_to="recorder"/>
    </action>
  </recv>
  <send><![CDATA[
    ACK sip:srs@[remote_ip]:[remote_port] SIP/2.0
    Via: SIP/2.0/[transport] [local_ip]:[local_port];branch=[branch]
    From: <sip:src@[local_ip]>;tag=[pid]
    To: <sip:srs@[remote_ip]>[peer_tag_param]
    Call-ID: [call_id]
    CSeq: 1 ACK
    Max-Forwards: 70
    Content-Length: 0
  ]]></send>
  <sendCmd><![CDATA[
    Call-ID: [call_id]
    Ports: [$first] [$second]
  ]]></sendCmd>
  <recvCmd/>
  <send retrans="500"><![CDATA[
    BYE sip:srs@[remote_ip]:[remote_port] SIP/2.0
    Via: SIP/2.0/[transport] [local_ip]:[local_port];branch=[branch]
    From: <sip:src@[local_ip]>;tag=[pid]
    To: <sip:srs@[remote_ip]>[peer_tag_param]
    Call-ID: [call_id]
    CSeq: 2 BYE
    Max-Forwards: 70
    Content-Length: 0
  ]]></send>
  <recv response="200"/>
  <Reference variables="both,recorder"/>
</scenario>
