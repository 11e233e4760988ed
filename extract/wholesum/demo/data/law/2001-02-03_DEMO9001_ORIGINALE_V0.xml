<?xml version="1.0" encoding="UTF-8"?>
<akomaNtoso xmlns="http://docs.oasis-open.org/legaldocml/ns/akn/3.0"><act name="monovigente">
<meta><identification><FRBRWork>
<FRBRalias name="urn:nir" value="urn:nir:stato:legge:2001-02-03;9001"/><FRBRalias name="eli" value="eli/id/2001/02/03/DEMO9001/ORIGINAL"/>
</FRBRWork><FRBRExpression><FRBRdate date="2001-03-01"/></FRBRExpression></identification>
<publication date="2001-02-03"/><lifecycle></lifecycle><references></references></meta>
<preface><p><docType>LEGGE</docType> <docDate date="2001-02-03">2001-02-03</docDate>
<docNumber>9001</docNumber> <docTitle>ATTO INVENTATO. Norme sui fari e sulle lanterne.</docTitle></p>
<p><authorialNote><p>Entrata in vigore del provvedimento: 01/03/2001</p></authorialNote></p></preface>
<preamble><formula><p>PROMULGA la seguente legge:</p></formula></preamble>
<body><chapter eId="chp_0"><num>CAPO I</num><heading>Principi</heading>
<article eId="art_1"><num>Art. 1.</num><heading>Oggetto</heading><paragraph><num>1.</num><content><p>La presente legge disciplina i fari e le lanterne dei porti minori.</p></content></paragraph><paragraph><num>2.</num><content><p>Ogni faro resta acceso dal tramonto all'alba.</p></content></paragraph></article>
<article eId="art_2"><num>Art. 2.</num><heading>Ispezioni</heading><paragraph><num>1.</num><content><p>Il comune ispeziona ogni faro entro trenta giorni dalla segnalazione di un guasto.</p></content></paragraph><paragraph><num>2.</num><content><p>L'esito dell'ispezione e' annotato nel registro del porto.</p></content></paragraph></article></chapter><chapter eId="chp_3"><num>CAPO II</num><heading>Servizio</heading>
<article eId="art_4"><num>Art. 3.</num><heading>Guardiani</heading><paragraph><num>1.</num><content><p>A ogni faro e' assegnato un guardiano, che vi risiede.</p></content></paragraph></article>
<article eId="art_5"><num>Art. 4.</num><heading>Sanzioni</heading><paragraph><num>1.</num><content><p>Chi oscura un faro e' punito con la sanzione di cento euro.</p></content></paragraph></article></chapter></body><attachments></attachments></act></akomaNtoso>
